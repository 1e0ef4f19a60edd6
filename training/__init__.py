"""Programs that make the weights which HASR ships. Nothing here is needed to run it."""
