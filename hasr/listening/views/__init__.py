"""Listeners use `entrance`, `steps` and `trial`. The rest are for admins."""
