"""The models of the pool."""

from pkgutil import resolve_name

# A saved pool stores its members under these names, so none may change.
MEMBERS = {
    "forest": resolve_name("evframe_pool._members._forests:Forest"),
    "extra_trees": resolve_name("evframe_pool._members._forests:ExtraTrees"),
    "boosting": resolve_name("evframe_pool._members._boosting:Boosting"),
    "linear": resolve_name("evframe_pool._members._logits:Linear"),
    "radial": resolve_name("evframe_pool._members._logits:Radial"),
    "neighbors": resolve_name("evframe_pool._members._neighbors:Neighbors"),
    "sparse": resolve_name("evframe_pool._members._margins:Margins"),
}
