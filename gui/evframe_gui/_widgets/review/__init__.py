"""Where a person decides the rows that need one."""
