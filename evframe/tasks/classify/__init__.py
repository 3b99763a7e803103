"""Learning a column of classes."""
