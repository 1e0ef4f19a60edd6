"""The one download: a report, its figures, and the tables that reproduce it."""
