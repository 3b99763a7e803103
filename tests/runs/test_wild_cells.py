"""A cell far outside its column makes its row an outlier, and is listed first."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from evframe import runs
from evframe.files import load_model, save_model
from evframe.prepare._fences import Fence
from tests.tables import shoppers

JOBS = {
    "mixture": lambda frame: runs.cluster(frame, 3, target="segment", folds=0),
    "fcm": lambda frame: runs.cluster(frame, 3, target="segment", method="fcm", folds=0),
    "dslogit": lambda frame: runs.classify(frame, "segment", method="dslogit"),
}


def test_a_fence_worked_by_hand():
    # Of 100 cells, the sixth lowest is 105, and 198 is the highest ordinary one: a span of 93.
    fence = Fence.fit(np.array([*range(100, 199), 394.0]))
    assert (fence.least, fence.most, fence.high) == (100, 198, 198 + 93)
    assert fence.wildness(np.array([291, 394, np.nan])) == approx([0, np.log(1 + 196 / 98), 0])


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.normal(3, 1, n),
        lambda rng, n: rng.lognormal(0, 1.5, n),
        lambda rng, n: rng.poisson(0.3, n).astype(float),
        lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.05),
    ],
    ids=["bell", "long tail", "counts", "mostly zeros"],
)
@pytest.mark.parametrize("n_rows", [50, 2000])
def test_honest_columns_seldom_have_a_wild_cell(draw, n_rows):
    rng = np.random.default_rng(0)
    shares = [Fence.fit(draw(rng, n_rows)).wildness(draw(rng, 1000)) > 0 for _ in range(50)]
    assert np.mean(shares) < 0.3 / n_rows


@given(st.lists(st.floats(-1e308, 1e308) | st.sampled_from([0.0, 1.0, np.nan]), max_size=40))
def test_the_ordinary_cells_are_never_wild(cells):
    values = np.array(cells, dtype=float)
    fence = Fence.fit(values)
    wildness = fence.wildness(values)
    assert np.isfinite(wildness).all()
    assert not wildness[(fence.least <= values) & (values <= fence.most)].any()
    assert np.count_nonzero(wildness) <= 2 * len(values) / 5


@pytest.mark.parametrize("method", JOBS)
def test_every_wild_cell_is_listed_worst_first(method, tmp_path):
    frame = shoppers(400).astype({"visits": float})
    slips = {30: ("visits", 9999), 20: ("spend", 90_000), 10: ("age", 340), 40: ("spend", -150)}
    for row, (name, value) in slips.items():
        frame.loc[row, name] = value
    result = JOBS[method](frame)
    listing = result.findings.outliers(2)
    assert listing.rows.tolist() == [*slips]
    assert listing.columns["what makes it one"][3].startswith("spend is -150")
    assert np.argsort(-result.outlier_score)[:4].tolist() == [*slips]
    save_model(tmp_path / "m", result.model)
    for row in slips:
        alone = runs.predict(load_model(tmp_path / "m"), frame.iloc[row]).to_pandas()
        assert (alone["status"][0], alone["unusual_in"][0].split("|")[0]) == (
            "outlier",
            slips[row][0],
        )


def test_a_small_class_far_away_is_learnt_and_not_fenced_out():
    frame = shoppers(600)
    frame.loc[:24, "age"] += 1000
    frame.loc[:24, "segment"] = "ancient"
    table = JOBS["dslogit"](frame).to_pandas()
    assert (table["status"][:25] == "certain").mean() > 0.7


def test_a_model_of_clean_rows_names_the_wild_cells_of_new_ones():
    model, new = JOBS["dslogit"](shoppers(200)).model, shoppers(20, seed=1)
    assert not any("far beyond" in note for note in runs.predict(model, new).notes)
    new.loc[4, "age"], new.loc[9, "visits"] = 340, 9999
    first, second = (note for note in runs.predict(model, new).notes if "far beyond" in note)
    assert "'visits' has 9999 in row c0009" in first
    assert "'age' has 340 in row c0004" in second
