"""The user's table: its columns and its cells."""
