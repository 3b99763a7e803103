"""The sources of one case, typed by hand."""
