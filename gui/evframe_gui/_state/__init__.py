"""What the app knows and does. No widget is imported here."""
