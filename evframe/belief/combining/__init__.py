"""Combination: the rules, their registry, and the products beneath them."""
