"""Masses from an estimator, wherever scikit-learn has wrapped it."""

from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from evframe._errors import InputTypeError
from evframe.belief import MassArray


def predict_mass(model: Any, X: Any) -> MassArray:
    """The masses that ``model`` gives to ``X``, through any pipelines and fitted searches."""
    if hasattr(model, "predict_mass"):
        return model.predict_mass(X)
    if isinstance(model, Pipeline):
        return predict_mass(model[-1], model[:-1].transform(X) if len(model) > 1 else X)
    if hasattr(model, "refit"):
        check_is_fitted(model)
    if hasattr(model, "best_estimator_"):
        return predict_mass(model.best_estimator_, X)
    raise InputTypeError(f"{type(model).__name__} gives no masses: it has no predict_mass.")
