"""The process in which the app runs plugins' code."""
