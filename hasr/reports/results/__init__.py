"""A trial set's key, judges and judgements as arrays: what every report is made from."""
