"""The protocol report: what a description of a speaker recognition experiment should state."""
