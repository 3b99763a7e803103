"""The reading of a given linear layer: reference values, hard cases and laws."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from evframe import Frame, InputError, MassFunction, TooLargeError, combine, conflict
from evframe_dslogit import DSLogit, _kernels
from evframe_dslogit._evidence import Evidence
from tests.support import assert_valid, case_name, columns, reference


def random_layer(seed, n_rows, n_features, n_outputs):
    rng = np.random.default_rng(seed)
    coef, intercept = rng.normal(size=(n_outputs, n_features)), rng.normal(size=n_outputs)
    return rng.normal(size=(n_rows, n_features)), coef, intercept, rng.normal(size=n_features)


@pytest.mark.parametrize("case", reference("dslogit")["cases"], ids=case_name)
def test_the_reference_matches(case):
    X, sign = np.array(case["X"]), -1 if case["c"] == 2 else 1
    coef, intercept = sign * np.transpose(case["coef"]), sign * np.array(case["intercept"])
    model = DSLogit.from_coefficients(coef, intercept, case["mu"])
    masses = model.predict_mass(X)
    assert_valid(masses)
    assert model.classes_.tolist() == list(range(case["c"]))
    for name, found in [
        ("mass", columns(masses, case["focal"])),
        ("bel", masses.singletons()),
        ("pl", masses.contour()),
        ("prob", masses.plausibility_transform()),
        ("prob", model.predict_proba(X)),
        ("conflict", model.conflict(X)),
    ]:
        assert_allclose(found, case[name], rtol=1e-9, atol=1e-300, err_msg=name)
    assert_allclose(model.ignorance(X), np.array(case["mass"])[:, -1], rtol=1e-9, atol=1e-300)
    if case["c"] == 2:
        weights = (X * case["B"] + case["A"])[..., None] * [1, -1]
    else:
        weights = X[..., None] * case["B"] + case["A"]
    assert_allclose(model.feature_weights(X), weights, rtol=0, atol=1e-9)


def test_the_radial_reference_matches():
    case = reference("later")["rbf"]
    state = DSLogit.from_coefficients(np.transpose(case["W"]), [0] * 3, [0] * 4).to_state()
    layer = {"kind": "radial"} | {key: np.array(case[key]) for key in ("prototypes", "gamma")}
    model = DSLogit(model="rbf").from_state(state | {"layers": [layer], "n_features": 3})
    masses = columns(model.predict_mass(case["X"]), case["focal"])
    assert_allclose(masses, case["mass"], rtol=0, atol=1e-9)
    assert_allclose(model.conflict(case["X"]), case["conflict"], rtol=0, atol=1e-9)
    assert_allclose(model.predict_proba(case["X"]), case["prob"], rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ((800, 799), (0.7310585786, 0.2689414214)),
        ((800, 750), (1, 1.928749848e-22)),
        ((800, 0), (1, 0)),
    ],
)
def test_huge_weights_with_two_classes(weights, expected):
    model = DSLogit.from_coefficients([[-1, 1]], [0], [0, 0])
    masses = model.predict_mass([weights])
    assert_allclose(masses.masses, [[*expected, 0]], rtol=1e-9)
    assert_allclose(masses.plausibility_transform(), [expected], rtol=1e-9)
    assert_allclose(model.predict_proba([weights]), [expected], rtol=1e-9)


def test_huge_weights_with_three_classes():
    masses = DSLogit.from_coefficients([[800], [799], [-1599]], [0] * 3, [0]).predict_mass([[1]])
    expected = [[0.7310585786, 0.2689414214, 0]]
    assert_allclose(masses.singletons(), expected, rtol=1e-9)
    assert_allclose(masses.plausibility_transform(), expected, rtol=1e-9)


def test_a_tiny_conflict_keeps_its_digits():
    model = DSLogit.from_coefficients([[-1, 1]], [0], [0, 0])
    assert_allclose(model.conflict([[2e-20, 3e-20], [5, -5]]), [6e-40, 0], rtol=1e-12)


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(3, 5))
def test_masses_are_dempsters_combination_of_the_features(seed, n_features, n_classes):
    X, *layer = random_layer(seed, 1, n_features, n_classes)
    model, frame = DSLogit.from_coefficients(*layer), Frame(range(n_classes))
    sources = [
        MassFunction.simple(frame, {k} if weight > 0 else frame.omega - {k}, weight=abs(weight))
        for (_, k), weight in np.ndenumerate(model.feature_weights(X)[0])
    ]
    expected = combine(sources)
    assert_allclose(model.predict_mass(X).bel()[0], expected.bel(), rtol=0, atol=1e-12)
    assert model.conflict(X)[0] == pytest.approx(conflict(sources), abs=1e-12)


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(2, 6))
def test_plausibilities_are_the_softmax_whatever_the_means(seed, n_features, n_outputs):
    X, coef, intercept, means = random_layer(seed, 5, n_features, n_outputs)
    model = DSLogit.from_coefficients(coef, intercept, means)
    expected = softmax(X @ coef.T + intercept, axis=1)
    assert_allclose(model.predict_proba(X), expected, rtol=1e-10)
    assert_allclose(model.predict_mass(X).plausibility_transform(), expected, rtol=1e-10)
    assert_array_equal(model.predict(X), expected.argmax(axis=1))
    assert model.predict_set(X)[range(5), model.predict(X)].all()
    logits = model.feature_weights(X).sum(axis=1)
    assert_allclose(model.decision_function(X), logits[:, 1] if n_outputs == 2 else logits)


@given(st.integers(0, 10**6), st.integers(2, 4))
def test_only_differences_between_classes_and_from_the_means_matter(seed, n_outputs):
    X, coef, intercept, means = random_layer(seed, 5, 3, n_outputs)
    unit, origin = np.array([1e-3, -2, 1e4]), np.array([0.01, 30, -5e4])
    common = (coef + np.array([1, -2, 3])) / unit
    other = DSLogit.from_coefficients(
        common, intercept + 4 - common @ origin, means * unit + origin
    )
    expected = DSLogit.from_coefficients(coef, intercept, means).predict_mass(X).masses
    assert_allclose(other.predict_mass(X * unit + origin).masses, expected, atol=1e-10)


@pytest.mark.parametrize("shape", [(1, 1, 1), (128, 4, 3), (301, 20, 5)])
def test_the_kernel_equals_numpy(shape):
    X, *layer = random_layer(0, *shape)
    evidence = Evidence.of_linear_layer(*layer)
    compiled = _kernels.total_weights(X, evidence.means, evidence.slopes, evidence.share)
    assert_array_equal(compiled.T, evidence.totals(X, n_rows=0))


def test_every_block_of_a_long_narrow_table_goes_to_the_kernel(monkeypatch):
    X, *layer = random_layer(0, 200_000, 4, 3)
    sizes, kernel = [], _kernels.total_weights

    def counted(block, *evidence):
        sizes.append(len(block))
        return kernel(block, *evidence)

    monkeypatch.setattr(_kernels, "total_weights", counted)
    DSLogit.from_coefficients(*layer).predict_mass(X)
    assert sum(sizes) == len(X)


def test_many_rows_need_no_table_of_every_weight_and_ignore_the_cores():
    X, *layer = random_layer(0, 70_000, 40, 5)
    model = DSLogit.from_coefficients(*layer)
    alone = model.set_params(n_jobs=1).predict_mass(X)
    tracemalloc.start()
    masses = model.set_params(n_jobs=2).predict_mass(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes * 5 / 4
    assert masses == alone
    assert masses[::999] == model.predict_mass(X[::999])


def test_a_thousand_classes():
    X, coef, intercept, means = random_layer(0, 40, 8, 1000)
    X[0], X[1], intercept = means, means + 1e-4, -coef @ means
    model = DSLogit.from_coefficients(coef, intercept, means)
    masses = model.predict_mass(X)
    pl, bel = masses.contour(), masses.singletons()
    expected = softmax(X @ coef.T + intercept, axis=1)
    assert_allclose(pl / pl.sum(axis=1, keepdims=True), expected, rtol=1e-10)
    assert ((model.ignorance(X)[:, None] <= pl - bel + 1e-15) & (bel >= 0)).all()
    assert model.ignorance(X)[0] == pytest.approx(1)
    assert 0.5 < model.ignorance(X)[1] < 0.95
    assert_array_equal(model.predict_set(X), pl >= bel.max(axis=1, keepdims=True))
    with pytest.raises(TooLargeError, match=r"40 rows and 2\^1000 columns"):
        _ = masses.masses


def test_the_coefficients_are_copied():
    X, *layer = random_layer(0, 3, 2, 3)
    model = DSLogit.from_coefficients(*layer)
    before = model.predict_mass(X)
    for part in layer:
        part *= 2
    assert model.predict_mass(X) == before


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (([[1, 2]], [0, 0], [0, 0]), r"intercept has shape \(2,\).* per row .* \(1, 2\)"),
        (([[1, 2]], [0], [0]), r"feature_means has shape \(1,\).* per column"),
        (([[1, np.nan]], [0], [0, 0]), r"coef\[0, 1\] is NaN"),
        (([[1, 2]], np.inf, [0, 0]), r"intercept\[0\] is NaN or infinite"),
        (([[1, 2]], [0], None), r"feature_means\[0\] is NaN"),
        (([["a", 2]], [0], [0, 0]), "coef must hold numbers"),
        (([[]], [0], []), "coef must have shape"),
        ((np.ones((2, 2, 2)), [0, 0], [0, 0]), "coef must have shape"),
    ],
)
def test_bad_coefficients_are_refused(layer, message):
    with pytest.raises(InputError, match=message):
        DSLogit.from_coefficients(*layer)


@pytest.mark.parametrize("method", ["predict_mass", "predict_proba", "conflict", "feature_weights"])
def test_a_row_whose_weights_overflow_is_named(method):
    model = DSLogit.from_coefficients([[10, 10], [0, 0], [-10, 5]], [0] * 3, [0, 0])
    with pytest.raises(InputError, match="row 1 are too large"):
        getattr(model, method)([[1, 1], [1e308, -1e308]])
