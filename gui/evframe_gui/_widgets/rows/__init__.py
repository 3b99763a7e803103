"""The rows of a run: as a plot, as a table, and one at a time."""
