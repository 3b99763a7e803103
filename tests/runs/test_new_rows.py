"""Held-out rows are new in the way that real ones will be: another patient, a later day."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier

from evframe import InputError, runs
from evframe.files import Project, load_project, save_project
from evframe.learning import CalibratedClassifier
from evframe.plugin import Registry
from evframe_pool import EvidentialPool
from tests.sample_plugins import FoldSpy, plugin_of
from tests.tables import graders, machines, visits

POOL = {"method": "pool", "parameters": {"n_trees": 15}}
either_method = pytest.mark.parametrize("method", [POOL, {"method": "eknn"}], ids=["pool", "eknn"])


def classify(table, target="state", **options):
    return runs.classify(table, target, **{"method": "dslogit", **options})


def remedies(result):
    return [r.spec for text in result.warnings for r in getattr(text, "remedies", ())]


def dated(frame):
    return frame.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.index, "D"))


@either_method
def test_an_identifier_that_repeats_is_a_group(method):
    """With x0 known exactly, three new patients in four would be judged rightly."""
    found = classify(visits(), "outcome", **method)
    assert found.spec.group == "patient"
    assert 0.55 < found.scores["accuracy"] < 0.85
    assert "each of a new 'patient'" in found.findings.promise()
    assert classify(visits(), "outcome", group="none", **method).scores["accuracy"] > 0.95


def test_a_column_that_acts_as_a_group_is_named_first_with_its_remedy():
    found = classify(visits(column="ward"), "outcome", ignore="ward")
    assert "the same 'ward' are alike" in found.summary().splitlines()[0]
    assert "should be wrong" not in found.summary()
    assert remedies(found)[0] == {"group": "ward"}
    assert not found.at_risk(0.1).findings.promise().startswith("At most")


def test_near_twins_are_pointed_out_where_no_column_tells():
    assert "near twin" in classify(visits().drop(columns="patient"), "outcome").warnings[0]


def test_independent_rows_draw_no_warning_though_a_column_could_be_a_group_or_a_time():
    found = classify(dated(machines()).assign(site=np.arange(600) % 30))
    assert (found.warnings, found.spec.group) == ((), None)


@either_method
def test_copies_share_a_fold_and_count_once(method):
    once = visits(300, 1).drop(columns="patient")
    ill, new = once[once["outcome"] == "ill"], visits(1500, 1, seed=1).drop(columns="patient")
    for table in (pd.concat([once, once]), pd.concat([once, ill, ill, ill])):
        found = classify(table.reset_index(drop=True), "outcome", **method)
        real = runs.predict(found.model, new, target="outcome").scores
        for name in ("accuracy", "accuracy of always the commonest class"):
            assert found.scores[name] == approx(real[name], abs=0.1)
        assert found.model._judge.promise.n_trials == approx(300, abs=10)


def test_each_row_is_judged_by_earlier_ones_alone(tmp_path):
    table, registry = (
        dated(machines(120)),
        Registry({"spy": plugin_of(FoldSpy, task="classification")}),
    )
    FoldSpy.seen.clear()
    found = runs.classify(table[::-1], "state", time="day", registry=registry)
    assert sorted(map(len, FoldSpy.seen)) == [20, 40, 60, 80, 100, 120]
    assert "day" not in found.spec.features
    answers = found.to_pandas().sort_index()
    assert "certain" not in {*answers["status"][:20]}
    assert found.scores["accuracy"] == approx((answers["label"] == answers["state"])[20:].mean())
    save_project(tmp_path / "p", Project(table=found.table, runs=[found]))
    (again,) = load_project(tmp_path / "p").runs
    periods = next(item for item in again.plots if item.title == "Period by period")
    assert [*periods.columns["period"]][-1] == "2024-04-10 to 2024-04-29"
    assert runs.Findings(found.table, again).story() == found.findings.story()


def test_the_pool_learns_nothing_of_a_rows_future():
    table = dated(machines(240))
    changed = table.assign(state=table["state"].where(table.index < 200, "sound"))
    held_out = [
        classify(each, time="day", **POOL).model.estimator().held_out_masses_.pignistic()[40:120]
        for each in (table, changed)
    ]
    assert np.abs(held_out[0] - held_out[1]).mean() < 0.05
    noise = visits(60, 4).assign(day=np.arange(240) // 4).drop(columns=["patient", "x0"])
    assert classify(noise, "outcome", time="day", **POOL).scores["accuracy"] < 0.7


def test_a_rule_that_turns_is_noticed_and_said_to_decay():
    table = dated(machines(900, turn=3.1))
    assert {"time": "day"} in remedies(classify(table))
    assert any(
        "Models of this table decay" in text for text in classify(table, time="day").warnings
    )


def test_a_promise_that_failed_lately_is_not_repeated():
    table = dated(machines(3000))
    table.loc[2500::5, "state"] = "sound"
    found = classify(table, time="day")
    assert "failed in the latest period" in found.summary().splitlines()[0]
    assert any("scores decay" in text for text in found.warnings)
    assert runs.predict(found.model, machines(seed=1)).objections == found.objections


def test_weights_give_the_populations_scores_and_chances():
    population = machines(12_000).query("state == 'sound' or index % 9 == 0")
    new, rest = population[:2000], population[2000:]
    sample = rest.query("state == 'faulty' or index % 9 == 0")
    sample = sample.assign(w=np.where(sample["state"] == "sound", 9, 1))
    found = classify(sample, weight="w")
    answers = found.to_pandas()
    right = answers["label"] == answers["state"]
    assert found.scores["accuracy"] == approx(np.average(right, weights=sample["w"]))
    assert "w" not in found.spec.features
    predicted = runs.predict(found.model, new, target="state")
    assert predicted.probabilities[:, 0].mean() == approx(
        (new["state"] == "faulty").mean(), abs=0.02
    )
    assert predicted.objections == []


def test_an_assurance_is_proved_on_rows_that_no_fit_has_learnt():
    FoldSpy.seen.clear()
    registry = Registry({"spy": plugin_of(FoldSpy, task="classification")})
    found = runs.classify(machines(900), "state", assurance=0.9, registry=registry)
    assert max(map(len, FoldSpy.seen)) == 600
    assert 280 < len(found.model._judge.promise.truth) <= 300
    assert "with 90% assurance" in found.findings.promise()
    shares = [found.at_risk(risk).scores["share certain"] for risk in (0.002, 0.02, 0.05, 0.2)]
    assert 0 == shares[0] <= shares[1] <= shares[2] < shares[3]


@pytest.mark.parametrize("n_truths", [20, 50, 200])
def test_a_stricter_risk_never_certifies_more_cases(n_truths):
    sheet = graders(300)
    sheet.loc[n_truths:, "truth"] = None
    certain = [
        runs.fuse(sheet, truth="truth", risk=r).status() == "certain" for r in (0.01, 0.05, 0.2)
    ]
    assert (np.diff(np.array(certain, dtype=int), axis=0) >= 0).all()
    assert certain[-1].any()


def test_the_scikit_learn_classes_take_groups():
    table = visits()
    X, y, groups = table[["x0", "x1", "x2", "x3"]], table["outcome"], table["patient"]
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3]}, cv=GroupKFold(2))
    for model in (
        EvidentialPool(n_trees=15, random_state=0),
        CalibratedClassifier(KNeighborsClassifier(1), risk=0.45),
        CalibratedClassifier(search, risk=0.45, cv=GroupKFold(3)),
    ):
        labels = model.fit(X, y, groups=groups).held_out_masses_.pignistic().argmax(axis=1)
        assert (model.classes_[labels] == y).mean() < 0.85
    with pytest.raises(InputError, match="one for each of the 400 rows"):
        EvidentialPool().fit(X, y, groups=groups[:9])


ROWS = np.arange(120)


@pytest.mark.parametrize(
    ("role", "values", "words"),
    [
        ("group", ROWS % 2, "only 2 groups"),
        ("group", np.maximum(ROWS, 90), "it 90, holds 76% of the rows"),
        ("group", np.where(machines(120)["state"] == "sound", -1, ROWS), "one 'it' alone.*'sound'"),
        ("time", np.where(ROWS % 10, ROWS, np.nan), "blank in 12 rows"),
        ("time", np.maximum(ROWS, 90), "76% of the rows tie"),
        ("time", [f"{2000 + k // 8}-Q{k % 4 + 1}" for k in ROWS], "later 'it'"),
        ("weight", ROWS % 4, "30 rows of weight 0"),
    ],
)
@pytest.mark.parametrize(
    "method", [POOL | {"parameters": {"n_trees": 3}}, {}], ids=["pool", "logit"]
)
def test_an_awkward_column_gets_a_message_and_an_answer(role, values, words, method):
    found = classify(machines(120).assign(it=values), **{role: "it"}, **method)
    said = pd.Series([*found.warnings, *found.notes, found.summary()])
    assert said.str.contains(words).any()
    assert len(found.to_pandas()) == 120


@pytest.mark.parametrize(
    ("options", "values", "words"),
    [
        ({"group": "it"}, "a", "is a in every row"),
        ({"time": "it"}, 2020, "fewer than two different times"),
        ({"time": "line"}, 0, "neither dates nor numbers"),
        ({"weight": "it"}, ROWS - 2, "is -2 in row .*, and 1 more"),
        ({"weight": "it"}, np.where(ROWS, 1, np.nan), "is blank in row"),
        ({"weight": "it"}, 0, "Every weight"),
        ({"group": "state"}, 0, "cannot be the target"),
        ({"group": "lines"}, 0, "Did you mean 'line'"),
        ({"assurance": 95}, 0, "such as 0.95"),
    ],
)
def test_an_unusable_column_is_refused_by_its_cause(options, values, words):
    with pytest.raises(InputError, match=words):
        classify(machines(120).assign(it=values), **options)


def test_a_run_that_would_ignore_a_group_refuses_it():
    with pytest.raises(InputError, match="Only the jobs classify and regress"):
        runs.cluster(visits(), group="patient")


def test_a_guaranteed_models_views_name_the_rows_that_it_learnt():
    found = classify(machines(), method="eknn", assurance=0.9)
    viewer, points = runs.Viewer(found.table, found), found.findings.subject.points
    nearest = viewer.view("neighbors", row=5).rows[0]
    assert np.linalg.norm(points - points[5], axis=1).argsort().tolist().index(nearest) < 6
