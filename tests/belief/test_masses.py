import subprocess
import sys

import numpy as np
import pytest
from pytest import approx
from scipy import sparse

from evframe import (
    CredalPartition,
    EvframeError,
    Frame,
    InputError,
    MassArray,
    MassFunction,
    TooLargeError,
    combine,
    explain,
    loss_matrix,
)

ABC = Frame(["a", "b", "c"])
SETS = [(), "a", "b", {"a", "b"}, ABC.omega]
ROWS = [
    [0.6, 0.4, 0.0, 0.0, 0.0],
    [0.0, 0.7, 0.1, 0.1, 0.1],
    [0.1, 0.4, 0.2, 0.3, 0.0],
    [0.0, 0.0, 0.0, 0.0, 1.0],
    [1.0, 0.0, 0.0, 0.0, 0.0],
]


def test_importing_evframe_loads_nothing_heavy():
    code = "import evframe, sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "numpy" in loaded
    assert not {"sklearn", "scipy", "numba", "pandas", "matplotlib", "PySide6"} & set(loaded)


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
def test_status(storage):
    many = CredalPartition(ABC, SETS, storage(ROWS))
    assert many.status().tolist() == ["outlier", "certain", "ambiguous", "ambiguous", "outlier"]
    assert many.status("largest_mass")[2] == "certain"
    sets, which = many.assignment()
    assert [ABC.format(sets[j]) for j in which] == ["{}", "a", "a|b", "*", "{}"]
    sets, which, masses = many.largest(2)
    assert ([sets[j] for j in which[2]], masses[2].tolist()) == ([{"a"}, {"a", "b"}], [0.4, 0.3])
    with pytest.raises(EvframeError, match="1 row: 4"):
        many.hard()
    assert many.hard(on_undefined="vacuous").tolist() == [0] * 5


def test_sparse_summaries_need_no_table():
    n, c = 60_000, 30_000
    frame, own = Frame(range(c)), np.arange(n) % c
    columns = np.column_stack([own, np.full(n, c)]).ravel()
    table = sparse.csr_array((np.tile([0.8, 0.2], n), columns, np.arange(0, 2 * n + 1, 2)))
    many = CredalPartition(frame, [*frame, frame.omega], table)
    assert (many.hard() == own).all()
    assert set(many.status()) == {"certain"}
    assert many.mean_nonspecificity() == approx(0.2)
    assert many.pairwise([(0, c), (0, 1)]).pl == approx([1, 0.36])
    assert many[c + 7][7] == 0.8
    with pytest.raises(TooLargeError, match=r"14\.4 GB"):
        _ = many.masses


def test_arrays_are_immutable():
    table = np.array(ROWS)
    many = MassArray(ABC, SETS, table)
    table[0] = 0
    assert many.masses.tolist() == ROWS
    with pytest.raises(ValueError, match="read-only"):
        many.masses[0, 0] = 1


def test_indexing():
    many = MassArray(ABC, SETS, ROWS)
    assert many[-2] == MassFunction.vacuous(ABC)
    assert many[[3, 1]].masses.tolist() == [ROWS[3], ROWS[1]]
    assert many[np.arange(5) > 2] == many[3:]
    assert len(many[[]].status()) == 0
    with pytest.raises(InputError, match="mass"):
        many["a"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: MassArray(ABC, ["a", "b"], [[0.5, 0.5], [0.5, 0.4]]), r"row 1 sum to 0\.9"),
        (lambda: MassArray(ABC, ["a", "b"], [[1.5, -0.5]]), r"m\(b\) of row 0 is -0\.5"),
        (lambda: MassArray(ABC, ["a", {"a"}], [[0.5, 0.5]]), "a is listed twice"),
        (lambda: MassArray(ABC, ["a", "b"], [0.5, 0.5]), r"shape \(2,\)"),
        (lambda: MassFunction.simple(ABC, "a", 1.2), "between 0 and 1, not 1.2"),
        (lambda: MassFunction.vacuous(ABC).discount(-1), "reliability"),
        (lambda: MassFunction.from_bel(ABC, [0, 0.6, 0.6, 0.6, 0, 1, 1, 1]), "not a belief"),
        (lambda: MassFunction.from_json("[]"), "not a stored MassFunction"),
        (lambda: combine([MassFunction.vacuous(ABC)], "demster"), "Did you mean 'dempster'"),
        (lambda: combine([]), "no sources"),
        (lambda: combine([MassArray.vacuous(ABC, 2), MassArray.vacuous(ABC, 3)]), "3 rows"),
        (lambda: combine([MassArray(ABC, SETS, ROWS)], "pcr6"), r"row 0 of.*m\(\{\}\) = 0\.6"),
        (lambda: combine([MassFunction.vacuous(ABC)], "bold"), "some mass on the empty set"),
        (lambda: combine([MassFunction.random(ABC, random_state=0)] * 30, "pcr6"), "approximate"),
        (lambda: MassFunction.logical(ABC, "a").condition("b"), "plausibility 0"),
        (lambda: MassFunction.vacuous(ABC).decide(np.eye(2)), r"shape \(2, 2\)"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(EvframeError, match=message) as caught:
        make()
    assert isinstance(caught.value, ValueError)


def test_consonant():
    m = MassFunction.consonant(ABC, {"b": 0.9, "a": 0.4, "c": 0.4})
    assert m.isclose(MassFunction(ABC, {(): 0.1, "b": 0.5, ABC.omega: 0.4}))
    possibility = np.random.default_rng(0).random((30, 3))
    many = CredalPartition.consonant(ABC, possibility)
    assert many.is_consonant().all()
    assert many.possibilistic() == approx(possibility)


def test_bayesian():
    m = MassFunction.bayesian(ABC, {"a": 0.5, "b": 0.25, "c": 0.25})
    assert m == MassFunction(ABC, {"a": 0.5, "b": 0.25, "c": 0.25})
    assert (m.pignistic_entropy(), m.deng_entropy(), m.nonspecificity()) == (1.5, 1.5, 0)
    memberships = [[0.2, 0.3, 0.5], [1, 0, 0]]
    assert CredalPartition.bayesian(ABC, memberships).fuzzy().tolist() == memberships
    with pytest.raises(InputError, match=r"row 1 sum to 0\.9"):
        MassArray.bayesian(ABC, [[1, 0, 0], [0.5, 0.4, 0]])


def test_contextual_discounting():
    m = MassFunction.logical(ABC, "a").discount_contextually({"b": 0.6, "c": 0.9})
    expected = {"a": 0.54, ("a", "b"): 0.36, ("a", "c"): 0.06, ABC.omega: 0.04}
    assert m.isclose(MassFunction(ABC, expected))
    assert m.discount_contextually({ABC.omega: 0.7}).isclose(m.discount(0.7))


def test_loss_matrix():
    expected = [[0, 1, 0.3, 0.6], [1, 0, 0.3, 0.6], [1, 1, 0.3, 0]]
    assert loss_matrix(2, reject=0.3, unknown=0.6).tolist() == expected


def test_the_odd_source_out():
    sources = [MassFunction.simple(ABC, label, 0.5) for label in "aba"]
    found = explain(sources)
    assert found.odd_one_out == 1
    assert found.conflict_with_rest == approx([1 / 6, 3 / 8, 1 / 6])
    assert found.without[1].isclose(MassFunction.simple(ABC, "a", 0.75))
    assert explain(sources[:2]).odd_one_out == -1
    assert explain([MassFunction.logical(ABC, label) for label in "aab"]).odd_one_out == 2
    many = MassArray.logical(ABC, ["a", "b"])
    assert explain([many, *sources]).odd_one_out.tolist() == [2, 0]


def test_printing_escapes_labels():
    frame = Frame(["<b>", "c"])
    m = MassFunction.simple(frame, "<b>", 0.25)
    assert repr(m) == "MassFunction(<b>: 0.25, *: 0.75)"
    for shown in (m, MassArray.stack([m] * 50)):
        assert "&lt;b&gt;" in shown._repr_html_()
        assert "<b>" not in shown._repr_html_()


def test_hard_and_rough_partitions_convert():
    assert CredalPartition.from_hard(["y", "x", "y"]).masses.tolist() == [[0, 1], [1, 0], [0, 1]]
    upper = np.array([[1, 0, 0], [1, 1, 0], [0, 0, 0]], bool)
    credal = CredalPartition.from_rough(upper)
    assert credal.status().tolist() == ["certain", "ambiguous", "outlier"]
    assert (credal.rough("largest_mass").upper == upper).all()


def test_alignment_undoes_a_renumbering():
    frame = Frame(range(5))
    first = CredalPartition.random(frame, 200, 31, random_state=0)
    renamed = [{[3, 0, 4, 1, 2][k] for k in A} for A in first.focal_sets]
    assert CredalPartition(frame, renamed, first.masses).aligned_to(first) == first


def test_alignment_with_unequal_cluster_counts():
    two, three = CredalPartition.from_hard("xxyyy"), CredalPartition.from_hard([2, 2, 0, 0, 1])
    assert three.aligned_to(two).frame.labels == ("x", "y", "cluster 0")
    assert three.aligned_to(two).hard().tolist() == [0, 0, 1, 1, 2]
    assert two.aligned_to(three).hard().tolist() == [2, 2, 0, 0, 0]
