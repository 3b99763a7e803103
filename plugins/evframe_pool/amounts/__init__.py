"""The pool for amounts."""
