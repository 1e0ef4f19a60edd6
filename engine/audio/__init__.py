"""Decoding, resampling, loudness and quality measures."""
