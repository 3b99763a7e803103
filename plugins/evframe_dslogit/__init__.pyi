from .estimator import DSLogit as DSLogit
