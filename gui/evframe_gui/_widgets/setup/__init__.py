"""What to do with the table, by which method; and the runs so far."""
