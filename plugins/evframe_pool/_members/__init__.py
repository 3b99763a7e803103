"""The models of the pool."""

from evframe_pool._members._base import Lesson, Member, Trained
from evframe_pool._members._boosting import Boosting
from evframe_pool._members._forests import ExtraTrees, Forest
from evframe_pool._members._logits import Linear, Radial
from evframe_pool._members._neighbors import Neighbors

__all__ = ["MEMBERS", "Lesson", "Member", "Trained"]

MEMBERS: dict[str, type[Member]] = {
    "forest": Forest,
    "extra_trees": ExtraTrees,
    "boosting": Boosting,
    "linear": Linear,
    "radial": Radial,
    "neighbors": Neighbors,
}
