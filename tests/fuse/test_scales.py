"""Grades and amounts: how they are recognised, and what is learnt of each rater."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from evframe import InputError, files, runs
from evframe.plots import Points
from tests.tables import HABITS, markers

LENIENCY, NOISE = np.transpose([*HABITS.values()])


@pytest.fixture(scope="module")
def marked():
    return runs.fuse(markers(), ignore="truth")


@pytest.fixture(scope="module")
def graded():
    return runs.fuse(markers(as_grades=True), ignore="truth")


def exhibit(result, title):
    return next(item for item in result.plots if item.title.startswith(title))


def sources(result):
    return pd.DataFrame(exhibit(result, "Sources").columns).set_index("source").loc[[*HABITS]]


def test_marks_get_estimates_that_beat_the_mean_and_intervals_that_hold(marked):
    found, truth = marked.to_pandas(), markers()["truth"]
    assert "taken as amounts" in marked.notes[1]
    ours, plain = found["estimate"] - truth, found[[*HABITS]].mean(axis=1) - truth
    assert (ours**2).mean() < 0.7**2 * (plain**2).mean()
    assert truth.between(found["low"], found["high"]).mean() > 0.92
    assert found["label"].tolist() == [f"{each:.0f}" for each in found["estimate"]]


def test_each_markers_leniency_and_noise_are_those_simulated(marked):
    assert sources(marked)["leniency"].tolist() == approx(5 * LENIENCY, abs=1.2)
    assert sources(marked)["spread"].tolist() == approx(5 * NOISE, rel=0.25)


def test_grades_beat_the_rounded_mean_and_leniency_is_no_fault(graded):
    found, truth = graded.to_pandas(), markers(as_grades=True)["truth"]
    by_mean = found[[*HABITS]].mean(axis=1).round() == truth
    assert (found["label"] == truth.astype(str)).mean() > by_mean.mean() + 0.05
    assert sources(graded)["leniency"].tolist() == approx(LENIENCY, abs=0.35)
    assert sources(graded)["reliability"].idxmin() == "cy"
    assert sources(graded)["remark"][["ann", "bob"]].tolist() == ["answers high", "answers low"]


def test_a_set_of_grades_is_a_run_around_its_estimate(graded):
    found = graded.at_risk(0.01).to_pandas()
    assert (found["status"] == "ambiguous").any()
    for line in found.itertuples():
        assert line.could_be == "|".join(map(str, range(int(line.low), int(line.high) + 1)))
        assert str(round(line.estimate)) == line.label


def test_the_view_of_the_raters_runs_from_the_strictest_to_the_most_lenient(marked, graded):
    for result in (marked, graded):
        plot = exhibit(result, "Leniency")
        (points,) = (layer for layer in plot.layers if isinstance(layer, Points))
        assert plot.y_ticks == ["bob", "ed", "cy", "di", "ann"]
        assert points.x.tolist() == sorted(sources(result)["leniency"])


def test_the_new_columns_follow_the_released_ones(marked):
    released = ["label", "status", "could_be", "confidence", "outlier_score", "conflict"]
    names = [*released, "answers", "dissenting", "estimate", "low", "high", "why", "would_help"]
    assert marked.to_pandas().columns[7:].tolist() == names


def test_one_case_of_marks_is_no_vote():
    (line,) = runs.fuse({"case": [1], "a": [66], "b": [63], "c": [59], "d": [74]}).to_pandas().iloc
    assert line["estimate"] == approx(65.5, abs=1)
    assert line["low"] < 60 < 71 < line["high"]


def test_an_answer_counts_by_the_precision_that_it_states():
    sheet = markers(40).drop(columns="truth").astype(str)
    sheet.loc[0, [*HABITS]] = ["65", "55", "90 ± 100", "60 to 65", ""]
    assert runs.fuse(sheet).labels[0] == approx(60, abs=1)


def test_a_wild_mark_is_tamed_and_named(marked):
    sheet = markers().drop(columns="truth")
    sheet.loc[3, "ann"] = 1_000_000
    result = runs.fuse(sheet)
    assert result.labels == approx(marked.labels, abs=3)
    assert "on 1 case: e003" in " ".join(result.warnings)
    assert "wild answers spoil" in " ".join(result.warnings)


def test_a_tolerance_says_which_estimates_can_be_used(marked):
    sheet = markers().drop(columns="truth")
    sheet.loc[:49, ["ann", "bob", "di", "ed"]] = np.nan
    found = runs.fuse(sheet, within=7).to_pandas()
    assert found["status"].tolist() == ["ambiguous"] * 50 + ["certain"] * 100
    assert set(found["would_help"][:50]) == {"another opinion"}
    assert ((found["estimate"] - markers()["truth"]).abs() > 7)[50:].mean() <= 0.05


def test_truths_remove_a_leniency_that_all_the_markers_share():
    sheet = markers(300)
    sheet[[*HABITS]] += 10
    result = runs.fuse(sheet, ignore="truth", truth=sheet.set_index("essay")["truth"][:100])
    found = result.to_pandas()[100:]
    assert result.promise == "measured"
    assert sheet["truth"][100:].between(found["low"], found["high"]).mean() > 0.88
    assert (found["high"] - found["low"]).median() < 8


@pytest.mark.parametrize("as_grades", [False, True])
def test_a_saved_model_gives_a_case_the_same_answer_alone(as_grades, marked, graded, tmp_path):
    result, sheet = graded if as_grades else marked, markers(20, 1, as_grades=as_grades)
    files.save_model(tmp_path / "m.evmodel", result.model)
    alone = runs.predict(files.load_model(tmp_path / "m.evmodel"), sheet[7:8]).to_pandas()
    together = runs.predict(result.model, sheet).to_pandas()[7:8]
    names = ["label", "status", "estimate", "low", "high", "conflict", "dissenting"]
    pd.testing.assert_frame_equal(alone[names], together[names])


def test_a_project_keeps_amounts_and_their_agreement(marked, tmp_path):
    files.save_project(tmp_path / "p.evframe", files.Project(table=marked.table, runs=[marked]))
    project = files.load_project(tmp_path / "p.evframe")
    findings = runs.Findings(project.table, project.runs[0])
    assert findings.story() == marked.findings.story()
    assert findings.agreement == marked.findings.agreement
    assert findings.to_check.tolist() == marked.findings.to_check.tolist()


@pytest.mark.parametrize("alike", [False, True])
def test_whole_numbers_may_be_mere_codes(alike):
    """Even if 0 is often taken for 1, and 2 for 3."""
    rng = np.random.default_rng(0)
    truth, guesses = rng.integers(4, size=(400, 1)), rng.integers(4, size=(400, 6))
    said = np.where(rng.random((400, 6)) < 0.85, truth, guesses)
    said ^= alike & (rng.random((400, 6)) < 0.25)
    result = runs.fuse(pd.DataFrame(said, columns=[*"abcdef"]))
    assert result.spec.answers == "labels"
    assert result.notes[1].remedies[0].spec == {"answers": "grades"}


def test_the_user_overrules_the_kind_and_the_order():
    sheet = markers(40, as_grades=True).drop(columns="truth")
    assert "estimate" not in runs.fuse(sheet, answers="labels").to_pandas()
    assert set(runs.fuse(sheet, answers="amounts").status()) == {"usual"}
    words = ["nil", "faint", "weak", "some", "clear", "bold", "max"]
    in_words = runs.fuse(sheet.replace(dict(enumerate(words, 1))), order=words).to_pandas()
    in_numbers = runs.fuse(sheet, answers="grades").to_pandas()
    assert in_words["label"].tolist() == [words[int(k) - 1] for k in in_numbers["label"]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"answers": "amounts"}, "not amounts: one is 'red'"),
        ({"answers": "grades"}, "Nothing shows the order"),
        ({"answers": "marks"}, "marks"),
        ({"order": "red,green"}, "lacks 'blue'"),
        ({"order": "red,red,blue"}, "each once"),
        ({"order": "red,blue", "answers": "labels"}, "Only grades have an order"),
        ({"within": 2, "answers": "labels"}, "Only amounts have a tolerance"),
        ({"layout": "tall"}, "tall"),
    ],
)
def test_a_kind_that_does_not_fit_is_refused_with_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        runs.fuse({"case": [1, 2], "a": ["red", "blue"], "b": ["red", "red"]}, **options)


def test_a_rule_says_that_it_cannot_take_amounts():
    with pytest.raises(InputError, match="rule cannot fuse amounts"):
        runs.fuse(markers(40), method="rule", answers="amounts")
    assert (
        "cannot fuse amounts" in runs.fuse(markers(40), method="rule", ignore="truth").warnings[0]
    )


WORDS = dict(enumerate(["absent", "minimal", "slight", "mild", "moderate", "marked", "severe"], 1))


@pytest.mark.parametrize(
    ("names", "strays"), [({}, ["about 5"]), ({}, ["see note", "x"]), (WORDS, ["moderat"])]
)
def test_a_stray_answer_that_spoils_a_scale_is_named_with_its_remedy(names, strays, tmp_path):
    sheet = markers(60, as_grades=True).drop(columns="truth")
    sheet = sheet.map(lambda grade: names.get(grade, str(grade)))
    assert not any("look like grades" in text for text in runs.fuse(sheet).warnings)
    sheet.loc[: len(strays) - 1, "ann"] = strays
    (warning,) = (text for text in runs.fuse(sheet).warnings if "look like grades" in text)
    assert all(repr(stray) in warning for stray in strays)
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    mended = runs.fuse(files.read_table(tmp_path / "sheet.csv", missing_words=strays))
    assert mended.spec.answers == "grades"


def test_codes_with_a_word_among_them_are_not_said_to_look_like_grades():
    rng = np.random.default_rng(0)
    truth = rng.integers(1, 6, 200)
    said = {s: np.where(rng.random(200) < 0.7, truth, rng.integers(1, 6, 200)) for s in "abcd"}
    sheet = pd.DataFrame(said).astype(object)
    sheet.loc[0, "a"] = "other"
    assert not any("look like grades" in text for text in runs.fuse(sheet).warnings)


def test_grades_in_a_spreadsheets_scientific_format_are_the_same_grades():
    sheet = markers(60, as_grades=True).drop(columns="truth")
    formatted = sheet.assign(ann=sheet["ann"].map("{:.2E}".format))
    np.testing.assert_array_equal(
        runs.fuse(formatted).masses.masses, runs.fuse(sheet).masses.masses
    )
