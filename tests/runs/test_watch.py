"""``predict`` compares each file with training, and ``recalibrate`` renews a model."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from evframe import InputError, runs
from evframe.files import Project, load_model, load_project, save_model, save_project
from tests.tables import graders, machines, shoppers, visits


@cache
def model():
    return runs.classify(machines(), "state", method="dslogit").model


def as_released():
    return replace(model(), _watch=None)


def shifted(seed, n_rows=600):
    return machines(n_rows, seed).assign(heat=lambda rows: rows["heat"] + 6)


@pytest.mark.parametrize("saved", [model, as_released])
def test_sound_files_of_any_size_keep_the_promise(saved):
    files = [machines(n_rows, seed) for seed in range(1, 7) for n_rows in (1, 8, 100, 3000)]
    found = [runs.predict(saved(), rows, strict=True) for rows in files]
    assert all(each.findings.promise().startswith("At most 5%") for each in found)
    # Known answers test it at the 5% level, which more than 3 of 24 files fail once in 30 times.
    assert sum(bool(runs.predict(saved(), rows, target="state").objections) for rows in files) <= 3


@pytest.mark.parametrize(
    ("heat", "words"),
    [
        (lambda rows: rows["heat"] * 1000, r"'heat' averages \d+,\d+, against \d+.*rescaled"),
        (lambda rows: rows["heat"] - 8, "'heat' is (below|at most)"),
        (lambda rows: rows["heat"] + 8, "'heat' is (above|at least)"),
        (60, "'heat' is stuck at 60"),
        (np.nan, "'heat' is blank in 100% of the rows, against 0%"),
    ],
)
@pytest.mark.parametrize("saved", [model, as_released])
def test_a_changed_column_is_named_and_withdraws_the_promise(saved, heat, words):
    with pytest.raises(runs.BrokenPromiseError, match=words) as raised:
        runs.predict(saved(), machines(200, 1).assign(heat=heat), strict=True)
    story = raised.value.result.findings.story()
    assert "'heat'" in story[0]
    assert "should be wrong" not in " ".join(story)


def test_the_most_harmful_comes_first_and_a_harmless_change_is_only_noted():
    (first, *_) = runs.predict(
        model(), machines(200, 1).assign(noise=0, wear=5, heat=60)
    ).objections
    assert first.index("'heat'") < first.index("'wear'") < first.index("'noise'")
    found = runs.predict(model(), machines(200, 1).assign(line="south"))
    assert found.objections == []
    assert "'line' is a new category in 100% of the rows" in found.notes[-1]


def test_outliers_and_the_mix_of_answers_are_watched():
    rows = machines(400, 1)
    assert "'faulty' is the label of" in " ".join(
        runs.predict(model(), rows.query("heat > 60")).objections
    )
    assert "Outliers are" in " ".join(
        runs.predict(model(), rows.assign(noise=rows["noise"] * 9)).objections
    )


def test_known_answers_test_the_promise_where_no_column_has_changed():
    rows = machines(300, 1, turn=2)
    assert runs.predict(model(), rows).objections == []
    found = runs.predict(model(), rows, target="state")
    certain = found.to_pandas().query("status == 'certain'")
    wrong = (certain["label"] != certain["state"]).mean()
    assert (
        f"Of {len(certain)} certain rows with a known answer, {wrong:.1%} were" in found.warnings[0]
    )
    assert not any("broken" in text for text in found.at_risk(0.45).warnings)


def test_a_rows_answer_does_not_depend_on_the_rest_of_the_file():
    rows = machines(20, 1)
    alone = runs.predict(model(), rows).to_pandas()
    among = runs.predict(model(), pd.concat([rows, machines(seed=2).assign(heat=np.nan)]))
    assert among.objections
    pd.testing.assert_frame_equal(among.to_pandas()[:20].iloc[:, :10], alone.iloc[:, :10])


def test_a_few_new_patients_are_no_change_of_population():
    saved = runs.classify(visits(n_visits=20), "outcome", method="dslogit").model
    for seed in range(1, 6):
        rows = visits(6, 20, seed)
        assert runs.predict(saved, rows).objections == []
        assert runs.predict(saved, rows.drop(columns="patient")).objections == []


def test_clusters_and_panels_are_watched_too(tmp_path):
    groups = runs.cluster(shoppers(), 3, ignore="segment").model
    assert runs.predict(groups, shoppers(seed=1)).objections == []
    found = runs.predict(groups, shoppers(seed=1).assign(age=40))
    assert "'age' is stuck at 40" in found.objections[0]
    save_project(tmp_path / "p", Project(table=found.table, runs=[found]))
    assert (
        runs.Findings(found.table, load_project(tmp_path / "p").runs[0]).objections()
        == found.objections
    )

    panel, sheet = (
        runs.fuse(graders().drop(columns="truth")).model,
        graders(seed=1).drop(columns="truth"),
    )
    assert runs.predict(panel, sheet).objections == []
    assert "'g1' is stuck at 'pass'" in runs.predict(panel, sheet.assign(g1="pass")).objections[0]


@pytest.mark.parametrize("method", ["pool", "dslogit", "eknn"])
def test_blanks_that_training_never_saw_make_no_row_surer(method):
    options = {"method": method, "parameters": {"n_trees": 15} if method == "pool" else {}}
    saved, rows = runs.classify(machines(), "state", **options).model, machines(1000, 1)
    before = runs.predict(saved, rows).status()
    assert (before == "certain").mean() > 0.5
    for name in ("heat", "wear"):
        found = runs.predict(saved, rows.assign(**{name: np.nan}), target="state")
        assert found.scores.get("error of certain rows", 0) <= 0.05
        assert not ((found.status() == "certain") & (before == "ambiguous")).any()
        assert (found.at_risk(0.05).status() == found.status()).all()
    assert runs.predict(saved, rows.assign(noise=np.nan))._verdicts.unmeasured is None


@pytest.mark.parametrize("assurance", [None, 0.9])
def test_recalibration_keeps_the_labels_and_restores_the_promise(assurance, tmp_path):
    before = runs.predict(model(), shifted(2, 2000), target="state")
    assert before.scores["error of certain rows"] > 0.1
    save_model(
        tmp_path / "m", runs.recalibrate(model(), shifted(1), "state", assurance=assurance).model
    )
    after = runs.predict(load_model(tmp_path / "m"), shifted(2, 2000), target="state")
    assert after.labels.tolist() == before.labels.tolist()
    assert runs.predict(load_model(tmp_path / "m"), shifted(2, 2000)).objections == []
    # One model on one file may be above the risk by its sampling error, here about 0.012.
    assert after.scores["error of certain rows"] < 0.075
    assert after.scores["share certain"] > 0.2


def test_recalibration_turns_a_panels_estimate_into_a_measurement():
    panel = runs.fuse(graders().drop(columns="truth")).model
    assert runs.recalibrate(panel, graders(seed=1), "truth").promise == "measured"


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (shifted(1, 20), r"at least 32 known answers .* has 20. Accept 10%"),
        (pd.concat([machines(), shifted(1)]), "50% of the rows .* are ones that the model learnt"),
        (shifted(1).replace("sound", "fine"), "cannot give: 'fine'"),
    ],
)
def test_recalibration_refuses_what_would_flatter_the_model(rows, words):
    with pytest.raises(InputError, match=words):
        runs.recalibrate(model(), rows, "state")


def test_only_a_model_with_true_answers_is_recalibrated():
    with pytest.raises(InputError, match="no true answers"):
        runs.recalibrate(
            runs.cluster(machines(60), 2, method="ecm", ignore="state").model, shifted(1), "state"
        )


def test_a_slight_column_comes_first_if_it_upsets_the_answers():
    rows = machines(400, 1).assign(noise=lambda rows: rows["noise"] * 9)
    assert runs.predict(model(), rows).objections[0].startswith("Columns have changed: 'noise'")
