"""A compiled twin of ``_mixtures.to_posteriors``, for rows that are counted."""

from __future__ import annotations

import math
from typing import Any

from numpy.typing import NDArray

from evframe.learning import kernel


@kernel(error_model="numpy")
def to_counted_posteriors(
    joint: NDArray[Any], counts: NDArray[Any], floor: float, log_likelihoods: NDArray[Any]
) -> None:
    """Turn log joint densities (B x c x r) into posteriors times counts (B x r).

    It adds to each mixture's log-likelihood. A resample leaves out over a third of the rows, and
    those cost no exponential.
    """
    n_mixtures, c, n_rows = joint.shape
    for b in range(n_mixtures):
        for i in range(n_rows):
            scale = 0.0
            if counts[b, i]:
                largest, total = joint[b, 0, i], 0.0
                for k in range(1, c):
                    largest = max(largest, joint[b, k, i])
                for k in range(c):
                    joint[b, k, i] = math.exp(max(joint[b, k, i] - largest, floor))
                    total += joint[b, k, i]
                log_likelihoods[b] += counts[b, i] * (largest + math.log(total))
                scale = counts[b, i] / total
            for k in range(c):
                joint[b, k, i] *= scale
