"""Answers that are sets of labels on a finite frame."""
