"""Icons, example files and the report template."""
