"""Who speaks when, in a call with two people on one channel."""
