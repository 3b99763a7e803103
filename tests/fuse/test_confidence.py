"""Confidence that is earned, ignorance, and the way from an estimated risk to a measured one."""

import re

import numpy as np
import pandas as pd
import pytest

from evframe import InputError, runs
from tests.tables import graders, markers


def panel(skills, n_cases, n_labels, seed=0):
    """Each source knows the truth as often as its skill, and else guesses."""
    rng, names = np.random.default_rng(seed), np.array([f"kind {k}" for k in range(n_labels)])
    truth, shape = rng.integers(n_labels, size=n_cases), (n_cases, len(skills))
    said = np.where(rng.random(shape) < skills, truth[:, None], rng.integers(n_labels, size=shape))
    sheet = pd.DataFrame(names[said], columns=[f"s{k}" for k in range(len(skills))], dtype=object)
    return sheet.rename_axis("case").reset_index(), names[truth]


def certain_and_wrong(result, truth):
    found = result.to_pandas()
    certain = found["status"] == "certain"
    return certain.mean(), (found["label"] != truth)[certain].mean()


@pytest.mark.parametrize(
    ("n_cases", "n_labels"), [(10, 50), (20, 3), (20, 10), (200, 2), (200, 50)]
)
def test_raters_at_random_make_nothing_certain_and_get_one_warning(n_cases, n_labels):
    result = runs.fuse(panel([0] * 4, n_cases, n_labels)[0])
    assert "certain" not in result.status()
    assert sum("no more than chance" in text for text in result.warnings) == 1


def test_markers_at_random_get_a_warning():
    sheet = pd.DataFrame(np.random.default_rng(0).integers(101, size=(80, 3)), columns=[*"abc"])
    assert "no more than chance" in runs.fuse(sheet, answers="amounts").warnings[0]


def test_many_labels_keep_to_the_risk():
    sheet, truth = panel([0.6] * 3, 400, 40)
    share, error = certain_and_wrong(runs.fuse(sheet), truth)
    assert share > 0.55
    assert error <= 0.05


@pytest.mark.slow
def test_a_large_crowd_of_independent_sources_is_not_taken_for_a_correlated_one():
    sheet, truth = panel([0.6] * 3, 20_000, 3)
    answers = sheet.melt("case", value_name="answer")
    seat = answers.pop("variable").str[1:].astype(int)
    answers["source"] = 3 * np.random.default_rng(1).integers(30, size=len(answers)) + seat
    result = runs.fuse(answers)
    share, error = certain_and_wrong(result, truth)
    assert result.choices["correlation"] == 0
    assert share > 0.38  # the three agree on 40.4% of the cases
    assert error <= 0.05


def test_the_disputes_of_two_readers_stay_in_doubt():
    sheet, _ = panel([0.95, 0.7], 150, 3)
    result = runs.fuse(sheet)
    disputed = result.to_pandas()[sheet["s0"] != sheet["s1"]]
    assert set(zip(disputed["status"], disputed["why"], strict=True)) == {
        ("ambiguous", "little evidence")
    }
    assert any("only two sources" in text for text in result.warnings)


def test_sources_that_never_disagree_get_a_warning():
    result = runs.fuse({"case": [1, 2], "a": ["ok", "ok"], "b": ["ok", "ok"]})
    assert result.warnings == ("Every answer is the same, so reliability cannot be learnt.",)


@pytest.mark.parametrize("with_truths", [False, True])
def test_a_split_of_many_is_a_close_call_and_one_weak_voice_is_ignorance(with_truths):
    sheet, truth = panel([*[0.8] * 20, 0.3], 200, 2)
    sheet.iloc[0, 1:], sheet.iloc[1, 1:] = (
        ["kind 0", "kind 1"] * 10 + [None],
        [None] * 20 + ["kind 0"],
    )
    result = runs.fuse(sheet, truth=pd.Series(truth)[100:] if with_truths else None)
    split, lone = result.masses[:2].mass(["kind 0", "kind 1"])
    assert split < 0.2
    assert lone > 0.5
    found = result.to_pandas()
    assert found["why"][:2].tolist() == ["close call", "little evidence"]
    assert found["would_help"][1] == "another opinion"
    assert result.rows_to_label(1).tolist() == [1]
    low, high = result.findings.intervals.T
    assert (low - 1e-9 <= result.confidence).all()
    assert (result.confidence <= high + 1e-9).all()


def test_the_sheet_to_check_measures_the_risk(evframe):
    sheet = graders(400)
    sheet.drop(columns="truth").to_csv("grades.csv", index=False)
    said = " ".join(evframe("fuse grades.csv --to-check check.csv").split())
    asked = pd.read_csv("check.csv")
    assert "four times worse" in said
    assert f"check {len(asked)} cases that are drawn at random" in said
    assert asked.columns.tolist() == ["essay", "truth"]
    assert "is empty" in evframe("fuse grades.csv --truth check.csv", 2)
    asked.assign(truth=asked["essay"].map(sheet.set_index("essay")["truth"])).to_csv(
        "check.csv", index=False
    )
    assert f"measured on {len(asked)} held-out cases" in " ".join(
        evframe("fuse grades.csv --truth check.csv").split()
    )


@pytest.mark.parametrize("sheet", [graders(300), markers(300)], ids=["labels", "marks"])
def test_typed_truths_count_as_a_file_of_them_does(sheet):
    long = sheet.drop(columns="truth").melt("essay", var_name="rater", value_name="answer")
    long = long.sample(frac=1, random_state=0)
    before, truth = runs.fuse(long), sheet.set_index("essay")["truth"]
    rows = before.rows[before.findings.to_check]
    asked = long["essay"].iloc[rows]
    typed = {row: [str(text)] for row, text in zip(rows, truth[asked], strict=True)}
    after = runs.fuse(long, row_labels=typed)
    assert after.promise == "measured"
    assert after.summary() == runs.fuse(long, truth=truth[asked]).summary()
    begun = runs.fuse(long, row_labels=dict([*typed.items()][:10]))
    assert begun.findings.to_check[:50].tolist() == before.findings.to_check[10:60].tolist()


def test_the_draw_goes_by_the_cases_names_and_never_by_their_verdicts():
    sheet = graders(300).drop(columns="truth")
    other = graders(300, seed=1).drop(columns="truth").sample(frac=1, random_state=0)
    first, second = (runs.fuse(each).cases_to_check()["essay"][:80] for each in (sheet, other))
    assert first.tolist() == second.tolist() != sorted(first)
    assert runs.fuse(sheet, seed=1).cases_to_check()["essay"][:80].tolist() != first.tolist()


def test_checks_reveal_a_mistake_that_all_the_sources_share():
    sheet, believed = panel([0.9] * 5, 600, 2)
    is_hard = np.random.default_rng(1).random(600) < 0.25
    truth = pd.Series(np.where(is_hard == (believed == "kind 0"), "kind 1", "kind 0"))
    before = runs.fuse(sheet)
    after = runs.fuse(sheet, truth=truth[before.findings.to_check])
    assert certain_and_wrong(before, truth)[1] > 0.2
    assert "certain" not in after.status()
    low, high = map(float, re.search(r"interval: (.+)% to (.+)%", after.notes[-1]).groups())
    assert 10 < low < 100 * certain_and_wrong(before, truth)[1] < high < 40


def test_only_a_fusion_has_cases_to_check():
    result = runs.cluster({"size": [1.0, 1.2, 0.9, 1.1, 8.0, 8.2, 7.9]}, 2)
    assert not len(result.findings.to_check)
    with pytest.raises(InputError, match="Only a result of fuse"):
        result.cases_to_check()
