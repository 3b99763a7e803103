"""Small plugins, sound and faulty, for the tests of the host, the kit and the app."""

import os
import time
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.naive_bayes import GaussianNB

from evframe import CredalPartition, Frame, MassArray
from evframe.learning import Cancelled, report_progress
from evframe.plugin import Algorithm, CombinationRule, hookimpl


class Plain(BaseEstimator):
    """The least that a clusterer can be: bare annotations, and a fit that sets partition_."""

    def __init__(self, threshold: float = 0.0, steep: bool = False):
        self.threshold = threshold
        self.steep = steep

    def fit(self, X, y=None):
        self.cut_ = float(np.median(X[:, 0]) + self.threshold)
        self.partition_ = self.predict_mass(X)
        return self

    def predict_mass(self, X):
        lead = (X[:, :1] - self.cut_) * (10 if self.steep else 1)
        return CredalPartition.from_weights(Frame([0, 1]), np.maximum(lead * [-1, 1], 0))


class Spy(BaseEstimator):
    """Keeps what it was given."""

    def fit(self, X, y=None, labels=None, links=None):
        self.X_, self.labels_given_, self.links_ = X, labels, links
        self.partition_ = CredalPartition.vacuous(Frame([0, 1]), len(X))
        return self


class TaggedSpy(Spy):
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags


class FoldSpy(GaussianNB):
    """Keeps the rows of every fit."""

    seen: ClassVar[list] = []

    def fit(self, X, y):
        self.seen.append(np.asarray(X))
        return super().fit(X, y)

    def predict_mass(self, X):
        return MassArray.bayesian(Frame(self.classes_), self.predict_proba(X))


class SplitterSpy(FoldSpy):
    """Keeps the splitter of every fit."""

    given: ClassVar[list] = []

    def fit(self, X, y, splitter=None):
        self.given.append(splitter)
        return GaussianNB.fit(self, X, y)


class BadDefault(Plain):
    def __init__(self, threshold: int = 0.5, steep: bool = False):
        super().__init__(threshold, steep)


class NoMasses(Plain):
    def fit(self, X, y=None):
        return self


class Unseeded(Plain):
    def fit(self, X, y=None):
        return super().fit(X + np.random.default_rng().normal(size=X.shape))


class LostObjective(Plain):
    def fit(self, X, y=None):
        report_progress(0, float("nan"))
        return super().fit(X)


class Deaf(Plain):
    def fit(self, X, y=None):
        try:
            report_progress(0)
        except Cancelled:
            self.ignored_ = True
        return super().fit(X)


class Unsavable(Plain):
    def fit(self, X, y=None):
        self.helper_ = lambda: None
        return super().fit(X)


class Troubled(Plain):
    def __init__(self, trouble: str = "hang"):
        self.trouble = trouble

    def fit(self, X, y=None):
        print("a plugin may print")
        report_progress(0, 1.0)
        if self.trouble == "raise":
            raise RuntimeError("<b>boom</b>")
        if self.trouble == "memory":
            np.ones(2**50)
        if self.trouble == "exit":
            os._exit(3)
        while self.trouble == "polite":
            report_progress(1, 0.5)
            time.sleep(0.01)
        return sum(range(10**13))  # holds the interpreter, as compiled code may


def plugin_of(estimator, name="mine", task="clustering", **declared):
    algorithm = Algorithm(name, "My method", task, f"{__name__}:{estimator.__name__}", **declared)
    return hooks(evframe_algorithms=lambda: [algorithm])


def hooks(**functions):
    return type("Hooks", (), {k: staticmethod(hookimpl(f)) for k, f in functions.items()})()


@hookimpl
def evframe_algorithms():
    return [
        Algorithm(name="mine", title="My method", task="clustering", estimator=f"{__name__}:Plain"),
        Algorithm(
            name="troubled", title="Troubled", task="clustering", estimator=f"{__name__}:Troubled"
        ),
    ]


@hookimpl
def evframe_combination_rules():
    return [CombinationRule(name="first", title="Trust the first source", combine=lambda s: s[0])]
