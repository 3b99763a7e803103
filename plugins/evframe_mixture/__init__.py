"""A mixture model for numbers, categories and blanks, read as a credal partition."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
