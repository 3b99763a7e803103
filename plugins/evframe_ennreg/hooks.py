"""What the ENNreg plugin offers."""

from evframe.plugin import Algorithm, View, hookimpl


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
