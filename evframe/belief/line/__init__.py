"""Belief functions on the real line."""
