"""Finding groups of rows."""
