"""Columns to a matrix: its laws, and what it makes of each kind of column."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evframe import runs
from evframe.plugin import Registry
from evframe.runs import Preparer
from evframe_eknn import EKNN
from tests.sample_plugins import FoldSpy, Spy, TaggedSpy, plugin_of
from tests.tables import shoppers

JOBS = {
    "mixture": lambda frame: runs.cluster(frame, 3, target="segment"),
    "ecm": lambda frame: runs.cluster(frame, 3, target="segment", method="ecm"),
    "eknn": lambda frame: runs.classify(frame, "segment", method="eknn"),
    "pool": lambda frame: runs.classify(frame, "segment"),
}
CHANGES = {
    "column order": lambda frame: frame.iloc[:, ::-1],
    "category names": lambda frame: frame.replace({"store": "z", "web": "a", "phone": "m"}),
    "units": lambda frame: frame.assign(age=frame["age"] * 12, spend=frame["spend"] / 1024),
}


@pytest.mark.parametrize("method", JOBS)
@pytest.mark.slow
def test_order_names_and_units_change_no_answer(method):
    frame = shoppers(150, seed=len(method))
    expected = JOBS[method](frame)
    for name, change in CHANGES.items():
        found = JOBS[method](change(frame))
        assert found.labels.tolist() == expected.labels.tolist(), name
        assert found.confidence == approx(expected.confidence, abs=1e-3), name


def test_nothing_from_a_held_out_fold_reaches_the_preparation():
    FoldSpy.seen.clear()
    registry = Registry({"spy": plugin_of(FoldSpy, task="classification")})
    runs.classify(shoppers(100)[["age", "segment"]], "segment", registry=registry)
    folds = [X for X in FoldSpy.seen if len(X) == 80]
    assert len(folds) == 5
    assert [(X.mean(), X.std()) for X in folds] == [approx((0, 1), abs=1e-9)] * 5


def test_plain_numbers_become_standard_scores():
    frame = pd.DataFrame(np.random.default_rng(0).normal(5, 3, (200, 3)), columns=[*"abc"])
    assert Preparer().fit_transform(frame) == approx(StandardScaler().fit_transform(frame))


@pytest.mark.parametrize("n_categories", [2, 5, 20])
def test_a_column_has_the_same_say_however_many_categories_it_has(n_categories):
    def total_variance(count):
        column = [f"k{row % count}" for row in range(400)]
        return Preparer().fit_transform({"kind": column}).var(axis=0).sum()

    assert total_variance(n_categories) == approx(total_variance(4))


def test_one_wild_cell_does_not_flatten_its_column():
    values = np.append(np.random.default_rng(0).normal(size=299), 999_999_999)
    assert Preparer().fit_transform({"x": values})[:-1].std() > 0.8


def test_skewed_amounts_are_made_even():
    amounts = np.random.default_rng(0).lognormal(3, 1.5, 500)
    assert abs(pd.Series(Preparer().fit_transform({"x": amounts})[:, 0]).skew()) < 0.5


def test_rare_categories_are_pooled():
    column = ["common", "usual"] * 2000 + [f"rare{k}" for k in range(500)]
    assert Preparer().fit_transform({"kind": column}).shape[1] == 3


def test_every_kind_of_column_is_used_or_named():
    rows = np.arange(60)
    frame = pd.DataFrame(
        {
            "member": np.where(rows % 3, "yes", "no"),
            "joined": pd.date_range("2020-01-01", periods=60, freq="7D")[rows * 7 % 60],
            "size": np.array(["small", "large", "medium"])[rows % 3],
            "remark": [f"said that visit {k} was rather long" for k in rows],
            "always": 1,
        }
    )
    preparer = Preparer(orders={"size": ["small", "medium", "large"]}, expand=True).fit(frame)
    assert set(preparer.left_out_) == {"always"}
    X = pd.DataFrame(preparer.transform(frame), columns=preparer.get_feature_names_out())
    assert X["joined"].corr(frame["joined"].astype("int64")) == approx(1)
    assert X["size"][0] < X["size"][2] < X["size"][1]


def test_a_missing_code_holds_for_one_column():
    frame = pd.DataFrame({"a": [0, 5, 6, 7], "b": [0, 5, 6, 9]})
    X = Preparer(blanks="keep", missing_codes={"a": [0]}).fit_transform(frame)
    assert np.argwhere(np.isnan(X)).tolist() == [[0, 0]]


def test_a_suspicious_code_is_pointed_out_with_its_remedy():
    frame = shoppers().assign(age=lambda f: f["age"].clip(40).mask(f.index < 9, 0))
    (note,) = (note for note in runs.cluster(frame, 3).notes if "may mean unknown" in note)
    assert note.remedies[0].spec == {"missing_codes": {"age": ["0"]}}


def test_it_is_a_transformer_for_pipelines():
    frame = shoppers()
    X, y = frame.drop(columns="segment"), frame["segment"]
    assert cross_val_score(make_pipeline(Preparer(), EKNN()), X, y).mean() > 0.8


@pytest.mark.parametrize("method", JOBS)
def test_a_row_that_lacks_what_matters_is_less_certain(method):
    frame = shoppers(200)
    model, new = JOBS[method](frame).model, shoppers(80, seed=1).drop(columns="segment")
    whole, thin, empty = (
        runs.predict(model, new.assign(**dict.fromkeys(blanks, np.nan)))
        for blanks in ([], ["age", "spend", "channel"], new.columns[1:])
    )
    certain = [runs.Findings(new, each).tally.counts()["certain"] for each in (whole, thin, empty)]
    assert certain[0] > 2 * certain[1]
    assert certain[2] == 0
    assert empty.masses.mass(empty.masses.frame.omega) == approx(1)


def test_a_method_gets_categories_and_blanks_only_if_its_tags_ask(monkeypatch):
    def given(spy, seen):
        monkeypatch.setattr(Spy, "fit", lambda self, X: seen.append(X) or fit(self, X))
        runs.cluster(shoppers(80), registry=Registry({"mine": plugin_of(spy)}), folds=0)
        return seen[0]

    fit = Spy.fit
    assert np.isfinite(given(Spy, [])).all()
    frame = given(TaggedSpy, [])
    assert set(frame["channel"]) == {"store", "web", "phone"}
    assert frame["spend"].isna().any()
