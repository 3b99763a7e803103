"""Evidential c-means, and the solver that its relatives are built on."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
