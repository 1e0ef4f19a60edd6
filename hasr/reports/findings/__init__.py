"""Every view of a set's results. Each yields a sentence, a table and a figure."""
