"""Answers that are estimates, with intervals on the real line."""
