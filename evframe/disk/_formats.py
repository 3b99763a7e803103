"""Which fields need a later file format than the first."""

FORMAT_2 = {"format": 2}
"""A field's metadata. Such a field is stored only if it is set, so most files stay in format 1."""
FORMAT_3 = {"format": 3}
