"""Each row is held out exactly once, and never learnt in its own fold."""

import numpy as np
import pytest

from evframe.doubt._splits import Splitter

KINDS = {
    "stratified": lambda classes, n, seed: Splitter(n, seed).stratified(classes),
    "dealt": lambda classes, n, seed: Splitter().dealt(classes, n, np.random.RandomState(seed)),
    "at random": lambda classes, n, seed: Splitter(n, seed).at_random(len(classes)),
}


def shuffled(*sizes):
    return np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))


def held_out(folds):
    return [held.tolist() for _, held in folds]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n_folds", [2, 5])
@pytest.mark.parametrize("sizes", [(10, 10), (23, 7, 1), (6,)])
def test_each_row_is_held_out_once_and_learnt_in_every_other_fold(kind, n_folds, sizes):
    rows = list(range(sum(sizes)))
    folds = list(KINDS[kind](shuffled(*sizes), n_folds, 0))
    assert len(folds) == n_folds
    assert sorted(row for _, held in folds for row in held) == rows
    assert all(sorted([*learnt, *held]) == rows for learnt, held in folds)
    assert np.ptp([len(held) for _, held in folds]) <= 1


@pytest.mark.parametrize("kind", ["stratified", "dealt"])
def test_each_class_is_spread_evenly(kind):
    classes = shuffled(23, 10, 2)
    counts = [np.bincount(classes[held], minlength=3) for _, held in KINDS[kind](classes, 5, 0)]
    assert np.ptp(counts, axis=0).tolist() == [1, 0, 1]


@pytest.mark.parametrize(("kind", "n_folds"), [("stratified", 3), ("dealt", 4), ("at random", 4)])
def test_few_rows_make_fewer_folds_and_no_empty_one(kind, n_folds):
    folds = held_out(KINDS[kind](shuffled(3, 1), 5, 0))
    assert len(folds) == n_folds
    assert all(folds)


@pytest.mark.parametrize("kind", KINDS)
def test_the_seed_decides_the_folds(kind):
    first, again, other = (held_out(KINDS[kind](shuffled(20, 20), 5, seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_by_default_there_are_five_folds_with_seed_zero_for_any_rows():
    assert vars(Splitter()) == vars(Splitter(5, 0))
    assert vars(Splitter(3, 7).take(np.arange(4))) == vars(Splitter(3, 7))


def test_samples_are_distinct_rows_in_order_and_follow_the_seed():
    first, again, other = (np.array([*Splitter(seed=s).samples(20, 15, 4)]) for s in (1, 1, 2))
    assert first.shape == (4, 15)
    assert (np.diff(first) > 0).all()
    assert set(first.flat) <= set(range(20))
    assert len(np.unique(first, axis=0)) == 4
    assert first.tolist() == again.tolist() != other.tolist()
