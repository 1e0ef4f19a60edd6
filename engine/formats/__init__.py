"""Corpus layouts, trial lists, keys and score files."""
