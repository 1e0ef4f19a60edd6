"""Trial sets, keys, judges and their judgements."""
