"""From files to collections, trial sets, keys and judges: read, show what was understood, then store."""
