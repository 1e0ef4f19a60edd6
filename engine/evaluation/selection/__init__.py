"""Choosing trials from a corpus: which pairs may meet, in what order they are wanted, and how many fit."""
