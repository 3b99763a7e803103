"""The jobs heed the risk, and judge no case by its own truth."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.base import BaseEstimator

from evframe import MassArray, runs
from evframe.plugin import Algorithm, Registry
from tests.sample_plugins import hooks


class Parrot(BaseEstimator):
    """Repeats the truths that it was told. Of other cases it takes the first source's word."""

    def fit(self, answers, y=None):
        self.told_ = np.full(answers.n_cases, -1) if y is None else np.array(y)
        return self

    def predict_mass(self, answers):
        first = answers.source == 0
        labels = np.zeros(answers.n_cases, int)
        labels[answers.case[first]] = answers.said.pignistic().argmax(axis=1)[answers.which[first]]
        labels = np.where(self.told_ >= 0, self.told_, labels)
        return MassArray.bayesian(answers.frame, 0.05 + 0.9 * np.eye(2)[labels])


def opinions(n_cases, *accuracies):
    rng, words = np.random.default_rng(0), np.array(["no", "yes"])
    truth = rng.integers(2, size=n_cases)
    said = {f"s{k}": words[truth ^ (rng.random(n_cases) > a)] for k, a in enumerate(accuracies)}
    return pd.DataFrame({"case": [f"c{i}" for i in range(n_cases)], **said, "truth": words[truth]})


def clustered(risk):
    X = np.random.default_rng(0).normal(size=(300, 2)) + np.tile([[0, 0], [3, 0]], (150, 1))
    return runs.cluster({"x": X[:, 0], "y": X[:, 1]}, 2, risk=risk, folds=0)


def fused(risk):
    sheet = opinions(300, 0.9, 0.85, 0.8, 0.75, 0.7, 0.7).drop(columns="truth")
    return runs.fuse(sheet, case="case", risk=risk)


@pytest.mark.parametrize("job", [clustered, fused])
def test_a_stricter_estimated_risk_certifies_fewer_rows(job):
    certain = []
    for risk in (0.01, 0.02, 0.2):
        result = job(risk)
        certain.append(result.to_pandas()["status"].to_numpy() == "certain")
        assert result.promise == "estimated"
        # The outliers count towards the threshold, and leave a little slack.
        assert 1 - result.confidence[certain[-1]].mean() < 1.1 * risk
    for strict, loose in pairwise(certain):
        assert (strict <= loose).all()
        assert strict.sum() < loose.sum()


@pytest.mark.parametrize("n_known", [10, 60, 100])
def test_fusion_judges_each_case_without_its_own_truth(n_known):
    sheet = opinions(100, 0.5, 0.5)
    known = np.random.default_rng(1).permutation(100) < n_known
    sheet["truth"] = sheet["truth"].where(known)
    parrot = Algorithm("parrot", "Parrot", "fusion", f"{__name__}:Parrot")
    registry = Registry({"parrot": hooks(evframe_algorithms=lambda: [parrot])})

    result = runs.fuse(sheet, case="case", truth="truth", method="parrot", registry=registry)
    right = (sheet["s0"] == sheet["truth"])[known]
    assert right.mean() < 0.8
    assert result.to_pandas()["label"].tolist() == sheet["s0"].tolist()
    assert result.scores["accuracy"] == approx(right.mean())
    if result.promise == "measured":
        assert result.scores["share certain"] == 0
