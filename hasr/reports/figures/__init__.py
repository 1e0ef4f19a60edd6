"""Drawing with matplotlib. Nothing here computes a statistic or reads the database."""
