"""What the plugin offers to the command line and the app."""

from evframe.plugin import Algorithm, DatasetSource, hookimpl
from evframe_sources import _examples


@hookimpl
def evframe_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            name="sources",
            title="Learnt sources",
            task="fusion",
            estimator="evframe_sources.learnt:LearntSources",
            order=3,
            probabilistic=True,
            recommended={"shrinkage": "auto"},
            state_version=2,
            summary="Learns how far to trust each source from how the sources agree, and counts "
            "those that copy each other once. Choose it when nobody knows their reliabilities.",
            citation="Dawid and Skene, Maximum likelihood estimation of observer error-rates "
            "using the EM algorithm, 1979",
        ),
        Algorithm(
            name="rule",
            title="Given reliabilities and a rule",
            task="fusion",
            estimator="evframe_sources.given:GivenSources",
            order=110,
            passes_on="rule_parameters",
            summary="Discounts each source by the reliability that you give it, and combines each "
            "case's answers by the rule that you name. It learns nothing.",
            citation="Shafer, A Mathematical Theory of Evidence, 1976",
        ),
    ]


@hookimpl
def evframe_datasets() -> list[DatasetSource]:
    return [
        DatasetSource(
            "graders",
            "Essay graders",
            _examples.graders,
            summary="Seven graders mark 120 essays. One is careless and one copies another: the "
            "fit finds both, with no true grade to go by.",
            algorithm="sources",
            job=True,
            id="essay",
        )
    ]
