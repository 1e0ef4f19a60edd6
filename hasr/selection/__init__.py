"""Choosing and screening hard trials."""
