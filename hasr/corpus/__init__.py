"""Collections of recordings."""
