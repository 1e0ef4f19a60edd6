"""Speaker recognition without a server: arrays in, arrays out."""
