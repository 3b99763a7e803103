"""Each column of categories is a witness: it tallies the classes of rows with the same value."""

from typing import Annotated, Any, Self

import numpy as np

from evframe import Frame, MassArray, combine
from evframe.learning import (
    EvidentialClassifier,
    Parameter,
    check_classes,
    check_mixed,
    check_parameters,
)


class Tallies(EvidentialClassifier):
    def __init__(
        self, caution: Annotated[float, Parameter("Unseen rows to allow for.", gt=0)] = 2.0
    ) -> None:
        self.caution = caution

    def fit(self, X: Any, y: Any) -> Self:
        check_parameters(self)
        codes = check_mixed(self, X, reset=True)
        self.classes_, truth = check_classes(self, codes, y)
        self.tallies_ = {}
        for column, categories in enumerate(self.categories_):
            if categories is not None:
                tally = np.zeros((len(categories) + 1, len(self.classes_)))
                np.add.at(tally, (_rows(codes[:, column]), truth), 1)
                tally[-1] = 0  # a blank says nothing
                self.tallies_[column] = tally
        return self

    def predict_mass(self, X: Any) -> MassArray:
        codes, frame = check_mixed(self, X, reset=False), Frame(self.classes_)
        witnesses = [
            MassArray.from_counts(frame, tally[_rows(codes[:, column])], self.caution)
            for column, tally in self.tallies_.items()
        ]
        return combine([MassArray.vacuous(frame, len(codes)), *witnesses])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.allow_nan = True
        return tags


def _rows(codes: Any) -> Any:
    """Each cell's row of a tally: the last one for a blank."""
    return np.nan_to_num(codes, nan=-1).astype(int)
