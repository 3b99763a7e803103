"""The pool as a whole."""

import copy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from evframe import InputError, MassArray
from evframe.files import load_model
from evframe.learning import Cancelled, Splitter, listen_to_progress
from evframe.plugin import Dataset
from evframe_pool import EvidentialPool, _examples, _views, estimator
from evframe_pool._members import MEMBERS
from evframe_pool._members._base import Lesson, Refitted
from evframe_pool._weighting import Gaps, Weighting


def small(**options):
    return EvidentialPool(**{"n_trees": 12, "random_state": 0} | options)


def plots_of_land(n_rows, seed=0):
    """The size and the soil decide. The noise does not."""
    rng = np.random.default_rng(seed)
    size, noise = rng.normal(size=(2, n_rows)).round(2)
    soil = rng.choice(["sand", "clay", "peat"], n_rows)
    y = np.where(2 * size + (soil == "clay") > 0.3, "rich", "poor")
    return pd.DataFrame({"size": size, "soil": soil, "noise": noise}), y


X, Y = plots_of_land(200)
NEW, NEW_Y = plots_of_land(100, seed=1)


@pytest.fixture(scope="module")
def pool():
    return small().fit(X, Y)


def ignorance(masses):
    return masses.mass(masses.frame.omega)


@parametrize_with_checks([EvidentialPool(n_trees=2)])
@pytest.mark.conventions
@pytest.mark.slow
def test_scikit_learn_conventions(estimator, check, monkeypatch):
    monkeypatch.setattr("evframe_pool._members._base._FEWER_FOLDS_FROM", 0)  # quicker
    check(estimator)


def test_it_learns_from_numbers_and_categories(pool):
    assert pool.score(NEW, NEW_Y) >= 0.93
    size, soil, noise = pool.feature_importances_
    assert size > soil > noise


def test_units_and_category_names_change_nothing(pool):
    def restated(table):
        names = {"sand": "z", "clay": "b", "peat": "a"}
        return table.assign(
            size=table["size"] * 1e-7 / 3, noise=table.noise * 1.8 + 32, soil=table.soil.map(names)
        )

    other = small().fit(restated(X), Y)
    assert_allclose(other.predict_proba(restated(NEW)), pool.predict_proba(NEW), atol=1e-12)


def test_threads_and_blocks_change_nothing(pool, monkeypatch):
    expected = pool.predict_proba(NEW)
    monkeypatch.setattr(estimator, "_THREADS_FROM", 0)
    monkeypatch.setattr(estimator, "_CELLS_PER_BLOCK", 512 * 30)
    assert_allclose(small(n_jobs=2).fit(X, Y).predict_proba(NEW), expected, atol=1e-12)


def test_a_row_that_lacks_what_matters_is_less_certain(pool):
    row = pd.DataFrame({"size": [1.5], "soil": ["clay"], "noise": [0.0]})
    rows = [row, row.assign(noise=np.nan), row.assign(size=np.nan)]
    whole, no_noise, no_size = ignorance(pool.predict_mass(pd.concat(rows)))
    assert max(whole, no_noise) < 0.1 < 0.7 < no_size


def test_a_row_of_blanks_and_unseen_categories_is_vacuous(pool):
    rows = pd.DataFrame({"size": np.nan, "soil": [None, "chalk"], "noise": np.nan})
    assert_array_equal(ignorance(pool.predict_mass(rows)), 1)


def test_a_blank_that_tells_the_class_is_evidence():
    table = X.assign(size=X["size"].where(Y == "poor"))
    model = small().fit(table, Y)
    assert model.predict_proba(table[Y == "rich"])[:, 1].mean() > 0.8
    assert ignorance(model.predict_mass(table[:1].map(lambda _: None)))[0] == 1


def test_held_out_masses_know_nothing_of_labels_that_are_noise():
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(300, 60)), rng.integers(2, size=300)
    chances = small().fit(rows, labels).held_out_masses_.pignistic()[:, 1]
    assert roc_auc_score(labels, chances) < 0.5 + 2.5 * 0.034  # standard errors under chance


def test_a_member_that_repeats_another_adds_no_confidence():
    rng = np.random.default_rng(0)
    codes = rng.integers(2, size=4000)
    # For unit Gaussians at -1 and 1, the exact log odds are 2x.
    first, second = (2 * codes - 1 + rng.normal(size=(2, 4000)))[..., None] * [-1, 1]
    noise = rng.normal(size=first.shape)
    whole = Gaps(np.ones(4000), np.zeros(4000))
    found = Weighting.fit(np.array([first, first, second, noise]), codes, whole).reliabilities
    assert_allclose(found, [0.5, 0.5, 1, 0], atol=0.1)


@pytest.mark.parametrize(
    "labels", [[0, 1], [0, 0, 0, 1], [0] * 9 + [1] * 9 + [2], np.arange(78) // 3], ids=len
)
def test_tiny_tables_lone_rows_and_many_classes_work(labels):
    rows = np.add(labels, np.random.default_rng(0).normal(0, 0.05, (2, len(labels)))).T
    model = small().fit(rows, labels)
    assert len(model.held_out_masses_) == len(labels)
    assert model.score(rows, labels) >= 0.75


def test_columns_that_say_nothing_give_the_shares_of_the_classes():
    table = pd.DataFrame({"same": 1.0, "empty": np.nan, "id": [f"r{i}" for i in range(80)]})
    model = small().fit(table, [0] * 60 + [1] * 20)
    assert model.predict_proba(table[:1])[0, 0] == pytest.approx(0.75, abs=0.1)


def test_a_wild_cell_does_not_flatten_its_column():
    table = X.assign(size=np.r_[1e300, X["size"][1:]])
    assert small().fit(table, Y).score(NEW, NEW_Y) >= 0.9


def test_progress_counts_up_and_can_cancel():
    seen = []

    def listener(step, _):
        seen.append(step)
        if step == 110:
            raise Cancelled

    with listen_to_progress(listener), pytest.raises(Cancelled):
        small().fit(X, Y)
    assert [step for step in seen if step] == list(range(1, 111))


def test_its_state_gives_the_same_answers(pool):
    loaded = small().from_state(pool.to_state())
    assert_array_equal(loaded.predict_proba(NEW), pool.predict_proba(NEW))
    assert_array_equal(loaded.held_out_masses_.masses, pool.held_out_masses_.masses)


def arrays_in(state):
    for key, value in state.items():
        if isinstance(value, dict):
            yield from ((key, *path) for path in arrays_in(value))
        elif isinstance(value, np.ndarray) and value.dtype.kind in "if":
            yield (key,)


def test_any_array_of_the_wrong_shape_is_refused(pool):
    state = pool.to_state()
    paths = list(arrays_in(state))
    assert len(paths) > 30
    for *path, name in paths:
        place = damaged = copy.deepcopy(state)
        for key in path:
            place = place[key]
        place[name] = place[name][:0]
        with pytest.raises(InputError, match="damaged"):
            small().from_state(damaged)


@pytest.fixture
def dataset():
    table = pd.concat([X, pd.DataFrame({"size": [-2.0], "soil": ["clay"], "noise": [np.nan]})])
    names = [str(row) for row in range(len(table))]
    return Dataset(
        table,
        list(table),
        names,
        np.arange(len(X)),
        label_names=["Poor", "Rich"],
        cell=lambda row, column: str(table.iloc[row, column]),
    )


def test_a_row_s_view_shows_the_user_s_cells_for_and_against(pool, dataset):
    plot = _views.columns_on_row(pool, dataset, len(X))
    assert plot.y_ticks == ["soil = clay", "size = -2.0"]
    assert plot.layers[0].ends[1] > abs(plot.layers[0].ends[0])
    assert "for Poor" in plot.caption
    assert _views.members_on_row(pool, dataset, len(X)).columns["Answer"] == ["Poor"] * 6


def test_members_judge_a_training_row_without_its_label(dataset):
    row = int(X["size"].argmin())
    model = small().fit(X, np.where(np.arange(len(X)) == row, "rich", Y))
    assert _views.members_on_row(model, dataset, row).columns["Answer"] == ["Poor"] * 6


def test_the_summaries_rank_columns_and_share_out_the_say(pool, dataset):
    assert _views.columns(pool, dataset).columns["Column"] == ["size", "soil", "noise"]
    says = [int(text[:-1]) for text in _views.members(pool, dataset).columns["Say"]]
    assert sum(says) == pytest.approx(100, abs=3)


@dataclass(frozen=True)
class Prior(Refitted):
    shares: np.ndarray
    title = "The classes' shares"
    floor = 0.01

    @classmethod
    def fit(cls, lesson):
        return cls(lesson.targets().mean(axis=0))

    @classmethod
    def from_state(cls, state, n_features, n_classes):
        return cls(state["shares"])

    def probabilities(self, X, n_rows):
        return np.tile(self.shares, (len(X), 1))


def test_a_new_member_joins_new_pools_and_leaves_saved_ones_alone(pool, dataset, monkeypatch):
    with monkeypatch.context() as later:
        later.setitem(MEMBERS, "prior", Prior)
        fitted = small().fit(X, Y)
        larger = small().from_state(fitted.to_state())
        assert list(larger.reliabilities_) == [*pool.reliabilities_, "prior"]
        assert_array_equal(larger.predict_proba(NEW), fitted.predict_proba(NEW))
        assert _views.members(larger, dataset).columns["Model"][-1] == Prior.title

        older = small().from_state(pool.to_state())
        assert older.to_state()["members"].keys() == pool.reliabilities_.keys()
        assert _views.members(older, dataset).columns == _views.members(pool, dataset).columns
        assert _views.members_on_row(older, dataset, len(X)).columns["Answer"] == ["Poor"] * 6

        release = Path(__file__).parents[2] / "release" / "0.2.0"
        found = load_model(release / "pool/model.evmodel").predict_mass(release / "new_trees.csv")
        expected = MassArray.from_json((release / "pool/predicted.json").read_text())
        assert found.focal_sets == expected.focal_sets
        assert_allclose(found.masses, expected.masses, rtol=0, atol=1e-6)
    with pytest.raises(InputError, match=r"member 'prior'\. Upgrade evframe"):
        small().from_state(fitted.to_state())


def test_members_are_restored_in_the_order_in_which_they_were_stored(pool, monkeypatch):
    monkeypatch.setattr(estimator, "MEMBERS", dict(reversed(MEMBERS.items())))
    loaded = small().from_state(pool.to_state())
    assert loaded.reliabilities_ == pool.reliabilities_
    assert_array_equal(loaded.predict_proba(NEW), pool.predict_proba(NEW))


@dataclass(frozen=True, kw_only=True)
class Spy(Splitter):
    """Knows which of the table's rows it is for, and notes the folds that it is asked for."""

    rows: np.ndarray
    asked: list

    def take(self, rows):
        return Spy(rows=self.rows[rows], asked=self.asked)

    def dealt(self, classes, n_folds, random):
        self.asked.append(n_folds)
        return super().dealt(classes, n_folds, random)


def test_the_given_splitter_draws_every_fold(pool):
    spy = Spy(rows=np.arange(len(X)), asked=[])
    model = small().fit(X, Y, splitter=spy)
    assert spy.asked == [5, 5, 5, 5, 10]  # four members that are refitted, then the reliabilities
    assert model.held_out_masses_ == pool.held_out_masses_


def test_the_splitter_follows_the_rows_that_a_member_takes():
    rows = np.arange(100)
    spy, rng = Spy(rows=rows, asked=[]), np.random.RandomState(0)
    part = Lesson(rows[:, None], rows % 2, 2, [0], 1, rng, spy).take(rows[30:]).at_most(20)
    assert len(part.X) == 20
    assert_array_equal(part.splitter.rows, part.X[:, 0])


def test_a_fold_s_reliabilities_are_learnt_from_the_other_rows_alone():
    class Halves(Splitter):
        def dealt(self, classes, n_folds, random):
            first, second = np.arange(400).reshape(2, -1)
            return [(first, second), (second, first)]

    # Each of two members is always right in one half, and always wrong in the other. So the member
    # that the other half trusts is wrong. A fit on the half itself is right; one on all is even.
    codes = np.arange(400) % 2
    said = np.where((np.arange(400) < 200)[:, None], np.eye(2)[codes], np.eye(2)[1 - codes])
    whole, rng = Gaps(np.ones(400), np.zeros(400)), np.random.RandomState(0)
    _, masses = estimator._fuse(np.array([said, 1 - said]), codes, whole, rng, Halves())
    assert masses[np.arange(400), codes].max() == 0
    assert masses[np.arange(400), 1 - codes].min() > 0.5


def test_the_loans_have_blanks_and_unequal_classes_that_can_be_learnt():
    table = pd.DataFrame(_examples.loans()).set_index("loan id")
    defaulted = table.pop("outcome") == "defaulted"
    assert table.index.is_unique
    assert table.isna().any(axis=None)
    assert 0.1 < defaulted.mean() < 0.3
    chances = small().fit(table, defaulted).held_out_masses_.pignistic()
    assert roc_auc_score(defaulted, chances[:, 1]) > 0.85
