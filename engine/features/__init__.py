"""Cepstra, speech detection and normalisation."""
