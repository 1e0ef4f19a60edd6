"""One file that holds an installation, and opens on either database."""
