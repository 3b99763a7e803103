"""Public names of ``evframe.learning`` that are built in the layers above it."""

from evframe.doubt._held_out import cross_val_masses
from evframe.doubt._splits import Splitter
from evframe.model._calibrated import CalibratedClassifier
from evframe.model._calibrated_regressor import CalibratedRegressor

__all__ = ["CalibratedClassifier", "CalibratedRegressor", "Splitter", "cross_val_masses"]
