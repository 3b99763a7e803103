"""Answers on public tables, beside the usual tools."""
