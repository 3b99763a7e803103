"""A verdict for each case, from sources whose reliability is learnt or given."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
