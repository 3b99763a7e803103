"""Fuzzy c-means and its Gustafson-Kessel form, as a Bayesian credal partition."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
