"""[Bel, Pl] is a range for the true chance, and `why` names what keeps a row in doubt."""

import itertools
from functools import cache

import numpy as np
import pandas as pd
import pytest

from evframe import Frame, InputError, runs
from evframe.doubt._next_labels import worth_labelling
from evframe.doubt._promise import Promise
from evframe.doubt._verdicts import Verdicts
from evframe.files import Project, load_model, load_project, save_model, save_project
from evframe.tasks._costs import cost_table, decisions

FEW_TREES = {"n_trees": 20}


def world(n_rows, seed):
    """Left of zero the class is a toss-up. To the right, `sign` all but decides it."""
    rng = np.random.default_rng(seed)
    side, sign, noise = rng.uniform(-1, 1, (3, n_rows))
    chance = np.where(side < 0, 0.5, np.where(sign > 0, 0.98, 0.02))
    outcome = np.where(rng.random(n_rows) < chance, "yes", "no")
    return pd.DataFrame({"side": side, "sign": sign, "noise": noise, "outcome": outcome}), chance


@cache
def fitted(n_rows):
    return runs.classify(world(n_rows, 0)[0], "outcome", parameters=FEW_TREES)


@cache
def answers(n_rows):
    new, chance = world(400, 1)
    table = runs.predict(fitted(n_rows).model, new.drop(columns="outcome")).to_pandas()
    return table.assign(chance=chance).query("status != 'outlier'")


def ranged(probabilities, radii):
    promise = Promise.resting_on(probabilities, None, 0.05)
    zeros = np.zeros(len(radii))
    made = Verdicts.promised(promise, probabilities, zeros > 0, zeros)
    return Verdicts(**{**vars(made), "radii": radii}).masses(Frame(range(probabilities.shape[1])))


@pytest.mark.parametrize("n_classes", [2, 3, 4, 5, 10])
def test_the_probabilities_lie_between_the_belief_and_plausibility_of_every_set(n_classes):
    rng = np.random.default_rng(n_classes)
    chances = rng.dirichlet(np.full(n_classes, 0.5), 100)
    masses = ranged(chances, rng.uniform(0, 1.6, 100) ** 3 / 2.7)
    assert masses.masses.min() >= 0
    np.testing.assert_allclose(masses.masses.sum(axis=1), 1)
    for size in range(1, min(n_classes, 4)):
        for members in itertools.combinations(range(n_classes), size):
            chance = chances[:, members].sum(axis=1)
            assert (masses.bel(set(members)) <= chance + 1e-9).all()
            assert (masses.pl(set(members)) >= chance - 1e-9).all()


def test_a_toss_up_spans_the_sine_of_twice_its_radius():
    # sin(45° + 15°)² = 3/4 and sin(45° - 15°)² = 1/4.
    masses = ranged(np.full((3, 2), 0.5), np.radians([0, 15, 90]))
    np.testing.assert_allclose(masses.bel({0}), [0.5, 0.25, 0], atol=1e-12)
    np.testing.assert_allclose(masses.pl({0}), [0.5, 0.75, 1])


def test_an_answer_with_no_chance_is_plausible_only_as_far_as_the_radius_reaches():
    masses = ranged(np.array([[0.5, 0.5, 0]]), np.radians([15]))
    np.testing.assert_allclose(masses.contour(), [[0.75, 0.75, np.sin(np.radians(15)) ** 2]])


@pytest.mark.parametrize("n_rows", [150, 2500])
def test_ranges_hold_the_true_chance_and_the_confidence(n_rows):
    found = answers(n_rows)
    assert found["chance"].between(found["bel(yes)"], found["pl(yes)"]).mean() > 0.8
    assert found["p(yes)"].between(found["bel(yes)"] - 1e-9, found["pl(yes)"] + 1e-9).all()
    np.testing.assert_allclose(found[["p(no)", "p(yes)"]].max(axis=1), found["confidence"])


def test_evidence_narrows_a_toss_up_and_makes_it_a_close_call():
    few, many = (answers(n).query("side < -0.2") for n in (150, 2500))
    wide, narrow = ((each["pl(yes)"] - each["bel(yes)"]).mean() for each in (few, many))
    assert narrow < min(0.4, 0.7 * wide)
    assert (few["why"] == "little evidence").mean() > 0.8
    assert (many["why"] == "close call").mean() > 0.8
    assert set(many.loc[many["why"] == "close call", "would_help"]) == {"nothing"}


def test_members_that_disagree_widen_the_range():
    edge = answers(2500).query("side > 0.2 and abs(sign) < 0.04")
    plain = answers(2500).query("side < -0.2")
    assert (edge["pl(yes)"] - edge["bel(yes)"]).max() > 1.3 * (
        plain["pl(yes)"] - plain["bel(yes)"]
    ).median()


def test_why_is_given_for_just_the_rows_that_are_not_certain():
    table = fitted(2500).to_pandas()
    assert ((table["why"] == "") == (table["status"] == "certain")).all()
    assert ((table["why"] == "unlike the rest") == (table["status"] == "outlier")).all()
    n_close = (table["why"] == "close call").sum()
    assert f"The doubt: {n_close:,} close calls" in fitted(2500).summary()


def test_the_blank_that_matters_is_named_and_a_row_of_blanks_is_vacuous():
    rows = {"side": [0.7, 0.7, None], "sign": [None, 0.7, None], "noise": [0.1, None, None]}
    table = runs.predict(fitted(2500).model, rows).to_pandas()
    assert table["why"].tolist() == ["blanks", "", "blanks"]
    assert table["would_help"][0] == "fill in sign"
    assert table.loc[2, ["bel(yes)", "pl(yes)"]].tolist() == pytest.approx([0, 1])


def test_a_decision_may_change_if_either_end_of_the_range_has_another():
    costs = {"yes": {"no": 4, "ask": 0.7}, "no": {"yes": 1}}
    result = runs.classify(world(300, 0)[0], "outcome", method="eknn", costs=costs)
    table, best = result.to_pandas(), decisions(result)[0]
    loss = cost_table(result.spec.costs, ["no", "yes"])[1]
    ends = (np.column_stack([1 - table[end], table[end]]) for end in ("bel(yes)", "pl(yes)"))
    changes = np.any([(chances @ loss).argmin(axis=1) != best for chances in ends], axis=0)
    usual = table["status"] != "outlier"
    assert 0 < changes[usual].mean() < 1
    assert ((table["action_may_change"] == "yes") == changes)[usual].all()


def test_ranges_outlive_a_new_risk_and_a_file(tmp_path):
    result = fitted(150)
    save_project(tmp_path / "p.evframe", Project(table=result.table, runs=[result.at_risk(0.1)]))
    (stored,) = load_project(tmp_path / "p.evframe").runs
    np.testing.assert_allclose(stored.masses.contour(), result.masses.contour(), atol=0.05)
    save_model(tmp_path / "m.evmodel", result.model)
    new = world(20, 2)[0]
    pd.testing.assert_frame_equal(
        runs.predict(load_model(tmp_path / "m.evmodel"), new).to_pandas(),
        runs.predict(result.model, new).to_pandas(),
    )


def test_a_new_column_gives_way_to_the_users_own():
    table = runs.predict(fitted(150).model, world(5, 2)[0].assign(why="mine")).to_pandas()
    assert set(table["why"]) == {"mine"}
    assert table.columns[-2:].tolist() == ["why (result)", "would_help"]


def test_reasons_name_the_deciding_cell_and_its_direction():
    rows = {"side": [0.7, 0.7], "sign": [0.8, -0.8], "noise": [0.3, 0.3]}
    first, second = runs.predict(fitted(2500).model, rows, reasons=True).to_pandas()["reasons"]
    assert first.startswith("for yes: sign = 0.8")
    assert second.startswith("for no: sign = -0.8")
    assert "noise" not in first + second
    alone = runs.predict(fitted(2500).model, {k: v[1:] for k, v in rows.items()}, reasons=True)
    assert alone.to_pandas()["reasons"].tolist() == [second]


def test_reasons_for_an_amount_say_higher_or_lower():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"area": rng.uniform(20, 120, 200), "lift": rng.choice(["y", "n"], 200)})
    table["rent"] = 10 * table["area"] + 500 * (table["lift"] == "y") + rng.normal(0, 10, 200)
    table.loc[0] = 115, "n", 1150
    reasons = runs.regress(table, "rent", reasons=True).to_pandas()["reasons"]
    assert reasons[0] == "higher: area = 115; lower: lift = n"


def test_rows_to_label_are_unlabelled_undecided_and_not_copies():
    points = np.repeat([[0.0], [5], [10], [20]], 10, axis=0)
    first = np.repeat([0.5, 0.52, 0.55, 1], 10)
    chances, unlabelled = np.column_stack([first, 1 - first]), np.arange(1, 40)
    chosen = worth_labelling(chances, unlabelled, points.__getitem__, 3)
    assert points[chosen, 0].tolist() == [0, 5, 10]
    assert 0 not in chosen
    assert len(set(worth_labelling(chances, unlabelled, points.__getitem__, 20))) == 20


def test_easy_training_rows_do_not_make_a_row_between_them_sure():
    rng = np.random.default_rng(0)
    x = rng.choice([-3, 3], 400) + rng.uniform(-1, 1, 400)
    model = runs.classify(pd.DataFrame({"x": x, "y": x > 0}), "y", method="dslogit").model
    midway = runs.predict(model, pd.DataFrame({"x": [-0.1, 0, 0.1]}))
    assert midway.probabilities.max() < 0.7


def test_a_result_suggests_rows_by_their_place_in_the_table():
    table = world(200, 0)[0]
    table.loc[60:, "outcome"] = None
    table.loc[:9, "noise"] = None
    result = runs.classify(table, "outcome", method="eknn", missing="drop")
    assert result.rows_to_label(500).min() == 60
    assert len(result.rows_to_label(12)) == 12
    with pytest.raises(InputError, match="a fit of classify"):
        runs.predict(result.model, table).rows_to_label()
