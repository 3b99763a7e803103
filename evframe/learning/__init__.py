"""What estimators are built from, and how they are scored.

Names load on first use, because scikit-learn takes over a second to import.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
