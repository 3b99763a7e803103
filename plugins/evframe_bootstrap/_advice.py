"""What is refused before a fit, and what is pointed out after one."""

from __future__ import annotations

import math
import warnings

from sklearn.exceptions import ConvergenceWarning

from evframe import EvframeWarning, InputError, TooLargeError

MAX_BYTES = 4e9


def check_enough_resamples(n_resamples: int, confidence: float) -> None:
    """Each tail of an interval must hold at least one resample."""
    if n_resamples < (needed := math.ceil(round(2 / (1 - confidence), 6))):
        raise InputError(
            f"{n_resamples} resamples are too few for a confidence of {confidence:g}. "
            f"Set n_resamples to at least {needed}, or lower the confidence."
        )


def check_size(n_numbers: int, what: str, way_out: str) -> None:
    if 8 * n_numbers > MAX_BYTES:
        raise TooLargeError(
            f"{what} need {8 * n_numbers / 1e9:,.1f} GB, and the limit is "
            f"{MAX_BYTES / 1e9:g} GB. {way_out}"
        )


def warn_of_redundancy(n_directions: int, n_columns: int) -> None:
    if n_directions:
        warnings.warn(
            f"The rows spread in only {n_columns - n_directions} of {n_columns} directions: some "
            "columns follow from others, or there are too few rows. The covariances were "
            "regularised. Drop columns, or set covariance_type to 'diag'.",
            EvframeWarning,
            stacklevel=3,
        )


def warn_of_collapse(n_collapsed: int, n_resamples: int, confidence: float) -> None:
    """Fewer than fill one tail cannot set the end of an interval, and are not worth a word."""
    if n_collapsed >= round(n_resamples * (1 - confidence) / 2, 6):
        warnings.warn(
            f"In {n_collapsed} of {n_resamples} resamples a cluster had too few distinct rows to "
            "give it a shape, and was regularised, so its intervals are rough. Ask for fewer "
            "clusters, or set covariance_type to 'tied' or 'spherical'.",
            EvframeWarning,
            stacklevel=3,
        )


def warn_of_no_convergence(stages: dict[str, bool], max_iter: int) -> None:
    if unfinished := [stage for stage, converged in stages.items() if not converged]:
        warnings.warn(
            f"After {max_iter} iterations these were still changing: {'; '.join(unfinished)}. "
            "Raise max_iter or tol.",
            ConvergenceWarning,
            stacklevel=3,
        )
