"""Trained systems and their runs."""
