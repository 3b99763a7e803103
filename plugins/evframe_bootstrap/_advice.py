"""What is refused before a fit, and what is pointed out after one."""

from __future__ import annotations

import math
import warnings

from sklearn.exceptions import ConvergenceWarning

from evframe import EvframeWarning, InputError, Message, Remedy, TooLargeError
from evframe_bootstrap._mixtures import LEAST_ROWS_PER_BLOCK

MAX_BYTES = 4e9
MAX_BYTES_IF_WIDE = 3e8
"""Fewer rows than columns cannot show a shape, so such a fit does not repay a long wait."""
ALONG_THE_AXES = Remedy("Ignore correlations", parameters={"covariance_type": "diag"})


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


def check_shapes_fit(n_rows: int, d: int, n_components: int) -> None:
    """Each component has a few d x d matrices, and each row of a block its products of columns."""
    n_bytes, wide = 8 * d * d * (4 * n_components + LEAST_ROWS_PER_BLOCK), d >= n_rows
    if n_bytes > (MAX_BYTES_IF_WIDE if wide else MAX_BYTES):
        text = (
            f"{d:,} columns are too many for full covariances: the resampled clusters' shapes "
            f"would need {n_bytes / 1e9:,.1f} GB"
            + (f", and {n_rows:,} rows cannot show them" if wide else "")
            + ". Set covariance_type to 'diag', or use fewer columns."
        )
        raise TooLargeError(Message(text, ALONG_THE_AXES))


def warn_of_redundancy(n_directions: int, n_columns: int) -> None:
    if n_directions:
        message = Message(
            f"The rows vary in only {n_columns - n_directions} of {n_columns} directions, so the "
            "clusters' shapes are partly a guess.",
            ALONG_THE_AXES,
        )
        warnings.warn(message, EvframeWarning, stacklevel=3)


def warn_of_collapse(n_collapsed: int, n_resamples: int, confidence: float, kind: str) -> None:
    """Fewer than fill one tail cannot set the end of an interval, and are not worth a word."""
    if n_collapsed >= round(n_resamples * (1 - confidence) / 2, 6):
        text = (
            f"In {n_collapsed} of {n_resamples} resamples a cluster was too flat to have a "
            "shape, so the stated doubt is rough."
        )
        remedy = Remedy("Use round clusters", parameters={"covariance_type": "spherical"})
        message = Message(text) if kind == "spherical" else Message(text, remedy)
        warnings.warn(message, EvframeWarning, stacklevel=3)


def warn_of_no_convergence(max_iter: int) -> None:
    message = Message(
        f"The clusters were still changing after {max_iter} iterations.",
        Remedy("Allow more iterations", parameters={"max_iter": 10 * max_iter}),
    )
    warnings.warn(message, ConvergenceWarning, stacklevel=3)
