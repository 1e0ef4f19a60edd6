"""Named recipes over shared parts, behind one interface."""
