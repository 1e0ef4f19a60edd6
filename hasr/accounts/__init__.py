"""Admins and researchers, who may see what, and the log of sensitive changes."""
