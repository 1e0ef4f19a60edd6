"""Studies, listeners and the trial page."""
