"""Trees as arrays."""

from dataclasses import asdict

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import ExtraTreesClassifier

from evframe import InputError
from evframe.learning import Trees

RNG = np.random.default_rng(0)
X = Trees.on_grid(RNG.normal(size=(300, 4)))
FOREST = ExtraTreesClassifier(5, max_depth=9, random_state=0).fit(
    X[:200], RNG.integers(3, size=200)
)
TREES = Trees.join([Trees.of(each.tree_, each.tree_.value[:, 0]) for each in FOREST])
LEAF = int(np.flatnonzero(TREES.nodes[:, 2] == TREES.nodes[:, 3])[0])


def test_the_walk_agrees_with_scikit_learn_and_with_its_compiled_twin():
    plain, compiled = TREES.total(X, len(X)), TREES.total(X, 10**9)
    assert_allclose(plain / 5, FOREST.predict_proba(X), atol=1e-7)
    assert_array_equal(compiled, plain)


@pytest.mark.parametrize(
    ("array", "cell", "value"),
    [
        pytest.param("nodes", (0, 0), 4, id="no such feature"),
        pytest.param("nodes", (LEAF, 0), -1, id="a leaf reads before the row"),
        pytest.param("nodes", (0, 3), len(TREES.nodes), id="no such child"),
        pytest.param("nodes", (1, 3), 0, id="a loop"),
        pytest.param("nodes", (0, 3), 0, id="a split that ends the walk"),
        pytest.param("nodes", (LEAF, 3), LEAF + 1, id="a leaf that goes on"),
        pytest.param("nodes", (LEAF, 1), len(TREES.values), id="no such values"),
        pytest.param("roots", 0, -1, id="no such root"),
        pytest.param("values", (0, 0), np.nan, id="not a number"),
    ],
)
def test_damage_is_refused(array, cell, value):
    state = asdict(TREES)
    Trees.from_state(state, 4, 3)
    state[array][cell] = value
    with pytest.raises(InputError, match="damaged"):
        Trees.from_state(state, 4, 3)
