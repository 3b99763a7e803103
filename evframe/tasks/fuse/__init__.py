"""Combining opinions."""
