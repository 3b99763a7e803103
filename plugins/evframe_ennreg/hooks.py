"""What the ENNreg plugin offers."""

from typing import Any

import numpy as np

from evframe.plugin import Algorithm, DatasetSource, View, hookimpl


@hookimpl
def evframe_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            name="ennreg",
            title="Prototype regression network",
            task="regression",
            estimator="evframe_ennreg.estimator:ENNreg",
            summary=(
                "Learns a few typical rows, each with a straight line around it, and pools those "
                "that a row is near. Choose it for a small, smooth model whose own belief turns "
                "vague far from the rows that it has seen."
            ),
            citation=(
                "T. Denoeux. Quantifying prediction uncertainty in regression using random fuzzy "
                "sets: the ENNreg model. IEEE Transactions on Fuzzy Systems 31(10):3690-3699, 2023."
            ),
            views=[
                View(
                    "explanation",
                    "Evidence for this row",
                    "evframe_ennreg._views:explain_row",
                    takes="row",
                )
            ],
        )
    ]


@hookimpl
def evframe_datasets() -> list[DatasetSource]:
    summary = "A made-up wave that dies away, while its noise grows. See the intervals follow both."
    return [
        DatasetSource(
            "wave", "A fading wave", _wave, summary=summary, algorithm="ennreg", target="height"
        )
    ]


def _wave(n_rows: int = 300) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    distance = rng.uniform(0, 12, n_rows)
    height = 4 * np.exp(-distance / 8) * np.sin(distance) + rng.normal(0, 0.1 + distance / 20)
    return {"distance": distance.round(2), "height": height.round(2)}
