"""The scores that the jobs report, against scikit-learn's metrics and plain counts."""

from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import metrics
from sklearn.base import BaseEstimator
from sklearn.naive_bayes import GaussianNB

from evframe import CredalPartition, Frame, MassArray, runs
from evframe.plugin import Algorithm, Registry
from tests.sample_plugins import hooks

NAMES = np.array(["a", "b", "c"])


class Bayes(GaussianNB):
    def predict_mass(self, X):
        return MassArray.bayesian(Frame(self.classes_), self.predict_proba(X))


class Levels(BaseEstimator):
    """A cluster for each of three values. Under 60 rows it merges two, and keeps their sizes."""

    sizes: ClassVar[list] = []

    def fit(self, X, y=None):
        _, labels, sizes = np.unique(X[:, 0], return_inverse=True, return_counts=True)
        if len(X) < 60:
            self.sizes.append(sizes)
            labels = np.maximum(labels, 1)
        self.partition_ = CredalPartition.from_weights(Frame(range(3)), 9 * np.eye(3)[labels])
        return self


def registry():
    algorithms = [
        Algorithm("bayes", "Bayes", "classification", f"{__name__}:Bayes"),
        Algorithm("levels", "Levels", "clustering", f"{__name__}:Levels"),
    ]
    return Registry({"mine": hooks(evframe_algorithms=lambda: algorithms)})


def table(n_rows, seed):
    rng = np.random.default_rng(seed)
    truth = rng.choice(3, n_rows, p=[0.5, 0.35, 0.15])
    X = rng.normal(size=(n_rows, 2)) + np.array([[0, 0], [2.2, 0], [1, 2]])[truth]
    return pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "kind": NAMES[truth]})


def shown(result, title):
    return next(plot for plot in result.plots if plot.title == title)


@pytest.fixture(scope="module")
def classified():
    frame = table(400, 0)
    result = runs.classify(frame, "kind", method="bayes", registry=registry(), risk=0.07)
    return result, result.to_pandas()


def test_the_scores_of_the_labels_are_scikit_learns(classified):
    result, rows = classified
    truth, labels = rows["kind"], rows["label"]
    expected = {
        "accuracy": metrics.accuracy_score(truth, labels),
        "accuracy of always the commonest class": (truth == "a").mean(),
        "balanced accuracy": metrics.balanced_accuracy_score(truth, labels),
        "AUC": metrics.roc_auc_score(truth, result.probabilities, multi_class="ovr"),
    }
    assert {name: result.scores[name] for name in expected} == approx(expected)
    confusion = shown(result, "Confusion").columns
    counts = np.column_stack([confusion[f"called {name}"] for name in NAMES])
    assert counts.tolist() == metrics.confusion_matrix(truth, labels).tolist()


def test_the_scores_of_each_class_are_scikit_learns(classified):
    result, rows = classified
    truth, labels = rows["kind"], rows["label"]
    precision, recall, _, sizes = metrics.precision_recall_fscore_support(
        truth, labels, average=None
    )
    slips = truth[(rows["status"] == "certain") & (truth != labels)]
    found = shown(result, "Class by class").columns
    assert found["precision"] == approx(precision)
    assert found["recall"] == approx(recall)
    assert list(found["rows"]) == list(sizes)
    assert list(found["certain but wrong"]) == [(slips == name).sum() for name in NAMES]


def test_the_scores_of_the_sets_are_plain_counts_that_leave_out_the_outliers(classified):
    result, rows = classified
    certain, usual = rows[rows["status"] == "certain"], rows[rows["status"] != "outlier"]
    assert 0 < len(certain) < len(usual) < len(rows)
    sets = usual["could_be"].astype(object).fillna("") + usual["label"].astype(str)
    holds = np.column_stack([sets.str.contains(name) for name in NAMES])
    expected = {
        "share certain": len(certain) / len(rows),
        "error of certain rows": (certain["label"] != certain["kind"]).mean(),
        "coverage": holds[usual["kind"].to_numpy()[:, None] == NAMES].mean(),
        "mean set size": holds.sum(axis=1).mean(),
    }
    assert {name: result.scores[name] for name in expected} == approx(expected)


def test_the_calibration_error_is_the_mean_gap_over_ten_bins(classified):
    result, rows = classified
    pairs = pd.DataFrame({"said": result.confidence, "right": rows["label"] == rows["kind"]})
    bins = pairs.groupby(np.digitize(pairs["said"], np.arange(1, 10) / 10))
    means, sizes = bins.mean(), bins.size()
    gap = np.average((means["said"] - means["right"]).abs(), weights=sizes)
    assert result.scores["calibration error"] == approx(gap)
    curve = shown(result, "Calibration").layers[1]
    assert np.column_stack([curve.x, curve.y]) == approx(means[sizes >= 10].to_numpy())


def test_the_table_of_other_risks_says_what_those_risks_give(classified):
    result, rows = classified
    found = pd.DataFrame(shown(result, "At other risks").columns).set_index("risk")
    assert list(found.index) == ["1%", "2%", "5%", "7%", "10%", "20%"]
    for risk in (0.07, 0.2):
        certain = result.at_risk(risk).to_pandas()["status"] == "certain"
        wrong = (rows["label"] != rows["kind"])[certain]
        expected = [f"{certain.mean():.0%}", f"{wrong.mean():.1%}", (~certain).sum()]
        assert found.loc[f"{risk:.0%}"].tolist() == expected


def test_a_blank_class_is_not_scored_and_a_new_one_is_an_error(classified):
    frame = table(100, 1).replace({"kind": {"c": "d"}})
    frame.loc[:9, "kind"] = None
    result = runs.predict(classified[0].model, frame, target="kind", registry=registry())
    truth, labels = frame["kind"][10:], NAMES[result.labels[10:]]
    areas = [metrics.roc_auc_score(truth == NAMES[k], result.probabilities[10:, k]) for k in (0, 1)]
    recalls = metrics.recall_score(truth, labels, labels=["a", "b"], average=None)
    assert result.scores["accuracy"] == approx(metrics.accuracy_score(truth, labels))
    assert result.scores["balanced accuracy"] == approx(recalls.mean())
    assert result.scores["AUC"] == approx(np.mean(areas))
    confusion = shown(result, "Confusion").columns
    counts = np.column_stack([confusion[f"called {name}"] for name in NAMES])
    assert counts.tolist() == metrics.confusion_matrix(truth, labels, labels=NAMES).tolist()


def test_ties_count_half_and_a_wrong_outlier_is_not_certain(classified):
    frame = pd.DataFrame(
        {"x": [-1, -1, -1, -1, 1, 5], "y": [0, 0, 0, 0, 0, -4], "kind": [*"aaabaa"]}
    )
    result = runs.predict(classified[0].model, frame, target="kind", registry=registry())
    assert result.to_pandas()["status"].tolist() == ["certain"] * 4 + ["ambiguous", "outlier"]
    assert list(shown(result, "Class by class").columns["certain but wrong"]) == [0, 1, 0]
    # For either class, three of the five pairs tie and two are the wrong way round.
    assert result.scores["AUC"] == approx(1.5 / 5)
    alike = runs.predict(classified[0].model, frame[:3], target="kind", registry=registry())
    assert "AUC" not in alike.scores


def test_the_mean_cost_is_that_of_the_cheapest_answers():
    prices = np.array([[0, 1, 2], [5, 0, 1], [3, 4, 0]])
    costs = pd.DataFrame(prices, NAMES, NAMES).to_dict("index")
    frame = table(150, 0)
    result = runs.classify(frame, "kind", costs=costs, method="bayes", registry=registry())
    paid = prices[NAMES.searchsorted(frame["kind"]), (result.probabilities @ prices).argmin(axis=1)]
    assert result.scores["mean cost"] == approx(paid.mean())
    # A class that the model never saw has no price.
    frame["kind"] = ["d"] * 149 + ["b"]
    new = runs.predict(result.model, frame, target="kind", registry=registry())
    assert new.scores["mean cost"] == prices[1, (new.probabilities[-1] @ prices).argmin()]


def test_a_plain_run_scores_its_masses():
    spec = runs.RunSpec(algorithm="bayes", target="kind", folds=0)
    model = runs.run(table(100, 0), spec, registry=registry()).model
    frame = table(60, 1)
    result = runs.predict(model, frame, target="kind", registry=registry())
    right = NAMES[result.labels] == frame["kind"].to_numpy()
    assert result.scores["accuracy"] == approx(right.mean())
    confusion = shown(result, "Confusion").columns
    counts = np.column_stack([confusion[name] for name in NAMES])
    expected = metrics.confusion_matrix(frame["kind"], NAMES[result.labels])
    assert counts.tolist() == expected.tolist()
    curve = shown(result, "Rejection").layers[0]
    assert (curve.x[0], curve.y[0]) == approx((0, right.mean()))
    assert 0.85 < curve.x[-1] <= 0.9


def levels():
    return pd.DataFrame({"x": np.repeat([0.5, 1.5, 2.5], [30, 20, 10])})


@pytest.mark.parametrize(
    "kinds",
    [
        "a" * 30 + "b" * 20 + "c" * 10,
        "a" * 25 + "b" * 35,
        "ab" * 30,
        "a.a" * 9 + "bc." * 11,
        "a" + "." * 59,
        "a" + "." * 58 + "a",
    ],
    ids=["same", "near", "unrelated", "blanks", "one row", "one pair"],
)
def test_the_agreement_with_known_classes_is_scikit_learns(kinds):
    frame = levels().assign(kind=[None if kind == "." else kind for kind in kinds])
    result = runs.cluster(frame, target="kind", method="levels", registry=registry(), folds=0)
    known = frame.dropna()
    expected = metrics.adjusted_rand_score(known["kind"], known["x"].astype(str))
    assert result.scores["ARI"] == approx(expected)


def test_stability_is_the_mean_jaccard_index_with_the_most_similar_cluster_of_each_refit():
    Levels.sizes.clear()
    result = runs.cluster(levels(), method="levels", registry=registry())
    indices = [[a / (a + b), b / (a + b), 1] for a, b, _ in Levels.sizes]
    assert result.stability == approx(np.mean(indices, axis=0))
