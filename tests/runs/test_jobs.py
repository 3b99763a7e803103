"""The jobs from Python: what their words mean, and how they take awkward tables."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import metrics

from evframe import InputError, runs
from evframe.files import read_table
from evframe.runs._jobs import methods_for
from evframe.tasks._costs import read_costs
from evframe.tasks._problem import Problem
from tests.tables import graders, shoppers


def said(result):
    return " ".join([*result.findings.warnings(), *result.notes, result.summary()])


def assert_one_story(result):
    table = result.to_pandas()
    judged = table["status"] != "outlier"
    sets = table["could_be"].str.split("|")
    assert ((sets.str.len() == 1) == (table["status"] == "certain"))[judged].all()
    assert table["status"].value_counts().to_dict() == {
        status: count for status, count in result.findings.tally.counts().items() if count
    }
    if result.promise != "none":
        assert all(a in A for a, A in zip(table["label"][judged], sets[judged], strict=True))
        assert (table["confidence"][table["status"] == "certain"] >= 0.7).all()
        assert (table.filter(like="bel(").max(axis=1)[table["status"] == "ambiguous"] < 0.99).all()


@pytest.mark.parametrize("method", [each.name for each in methods_for("clustering")])
def test_every_clusterer_takes_a_mixed_table(method):
    frame = shoppers(120)
    count = None if method == "eknnclus" else 3
    result = runs.cluster(frame, count, target="segment", method=method, folds=0)
    assert set(result.spec.features) == {"age", "spend", "visits", "channel", "zone"}
    assert metrics.adjusted_rand_score(frame["segment"], result.labels) > 0.3
    sizes = np.bincount(result.labels).tolist()
    assert sizes == sorted(sizes, reverse=True)
    assert result.masses.frame.labels[:2] == ("A", "B")
    assert_one_story(result)


@pytest.mark.parametrize("method", [each.name for each in methods_for("classification")])
def test_every_classifier_is_scored_on_held_out_rows(method):
    frame = shoppers(200)
    result = runs.classify(frame, "segment", method=method)
    table, truth = result.to_pandas(), frame["segment"]
    certain = table["status"] == "certain"
    assert result.promise == "measured"
    assert result.scores["accuracy"] == approx((table["label"] == truth).mean())
    assert result.scores["accuracy"] > 0.8
    assert result.scores["balanced accuracy"] == approx(
        metrics.balanced_accuracy_score(truth, table["label"])
    )
    assert result.scores["AUC"] == approx(
        metrics.roc_auc_score(truth, result.probabilities, multi_class="ovr")
    )
    assert result.scores["error of certain rows"] == approx(
        (table["label"] != truth)[certain].mean()
    )
    assert_one_story(result)


@pytest.mark.parametrize("method", ["pool", "eknn"])
def test_a_target_of_pure_noise_leaves_no_row_certain(method):
    frame = shoppers(200).assign(segment=np.random.default_rng(1).choice(["a", "b"], 200))
    result = runs.classify(frame, "segment", method=method)
    assert result.scores["accuracy"] < 0.62
    assert result.findings.tally.counts()["certain"] == 0


def test_the_number_of_clusters_is_chosen_and_one_is_said():
    result = runs.cluster(shoppers().drop(columns="segment"))
    assert (len(result.masses.frame), result.promise) == (3, "estimated")
    assert result.choices["n_clusters"] == 3
    plain = runs.cluster(np.random.default_rng(0).normal(size=(300, 3)))
    assert "no groups" in plain.summary()


def test_a_cluster_is_described_in_the_users_units():
    frame = shoppers()
    result = runs.cluster(frame, 3, ignore="segment")
    usual = result.to_pandas()["status"] != "outlier"
    for k, group in enumerate(result.findings.groups):
        members = frame[usual & (result.labels == k)]
        traits = {each.column: each for each in group.traits}
        assert float(traits["spend"].typical) == approx(members["spend"].median(), rel=0.01)
        assert traits["segment"].shares == approx(
            members["segment"].value_counts(normalize=True).to_dict()
        )
        assert group.stability > 0.8


def test_an_outlier_comes_with_its_column():
    frame = shoppers().drop(columns="segment")
    frame.loc[7, "age"] = 190
    result = runs.cluster(frame, 3)
    assert result.outlier_score.argmax() == 7
    assert result.to_pandas()["status"][7] == "outlier"
    assert "age" in " ".join(result.findings.row_story(7))


@pytest.mark.parametrize(
    "table",
    [
        {"x": [1.5, 2.5, 9.0], "y": [2.0, 1.0, 7.5]},
        {"x": np.linspace(0, 1, 50) ** 2},
        np.random.default_rng(0).normal(size=(12, 60)),
    ],
    ids=["three rows", "one column", "wider than long"],
)
def test_a_tiny_table_gets_an_answer(table):
    assert_one_story(runs.cluster(table))


def test_identical_rows_are_refused_with_the_cause():
    with pytest.raises(InputError, match="the same in every row"):
        runs.cluster({"x": [1.5] * 20, "y": ["a"] * 20})


def test_a_frames_index_is_kept_and_never_a_feature():
    frame = shoppers().drop(columns="customer").dropna()
    result = runs.cluster(frame, 3)
    assert result.to_pandas().index.equals(frame.index)
    assert set(result.spec.features) == set(frame)
    assert "certain" in result._repr_html_()


def test_rows_with_no_class_are_predicted():
    frame = shoppers()
    hidden = frame.assign(segment=frame["segment"].mask(frame.index >= 200))
    labels = runs.classify(hidden, "segment", method="dslogit").to_pandas()["label"]
    assert (labels == frame["segment"])[200:].mean() > 0.85


def test_costs_decide_the_action_of_least_expected_cost():
    names = ["family", "retired", "student"]
    loss = np.array([[0, 1, 1, 0.3], [9, 0, 9, 0.3], [1, 1, 0, 0.3]])
    costs = pd.DataFrame(loss, names, [*names, "ask"])
    result = runs.classify(shoppers(), "segment", method="dslogit", costs=costs)
    table = result.to_pandas()
    best = costs.columns[(result.probabilities @ loss).argmin(axis=1)]
    judged = table["status"] != "outlier"
    assert table["action"][judged].tolist() == best[judged].tolist()
    assert set(table["action"]) == {*names, "ask"}


def test_flipped_labels_head_the_list_of_suspects():
    frame = shoppers()
    flipped = frame.index[frame["age"] > 70][:4]
    frame.loc[flipped, "segment"] = "student"
    suspects = runs.classify(frame, "segment", method="dslogit").findings.suspects()
    assert set(flipped) <= set(suspects.rows[:6].tolist())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda f: f.assign(segment=f["segment"].mask(f.index == 0, "pirate")), "'pirate'"),
        (lambda f: f.assign(leak=f["segment"].str.upper()), "'leak'"),
        (lambda f: f[:20], "rows with known answers, and there are"),
    ],
    ids=["a class of one row", "a column that gives the target away", "too few rows"],
)
def test_a_doubtful_target_gets_an_answer_and_a_warning(change, cause):
    assert cause in said(runs.classify(change(shoppers(120)), "segment", method="dslogit"))


def test_a_long_sheet_in_any_order_is_the_wide_one():
    wide = graders().drop(columns="truth")
    long = wide.melt("essay", var_name="grader", value_name="grade").sample(frac=1, random_state=0)
    first, second = (
        result.to_pandas().set_index("essay").sort_index()
        for result in (
            runs.fuse(wide),
            runs.fuse(long, case="essay", source="grader", answer="grade"),
        )
    )
    assert first["label"].tolist() == second["label"].tolist()
    assert first["confidence"].tolist() == approx(second["confidence"].tolist(), abs=1e-3)


def test_sources_are_joined_by_case_and_not_by_position():
    sheet = graders().set_index("essay").drop(columns="truth")
    shuffled = {name: sheet[name].sample(frac=1, random_state=k) for k, name in enumerate(sheet)}
    labels = runs.fuse(shuffled).to_pandas().set_index("essay")["label"]
    assert (labels[sheet.index] == graders()["truth"].to_numpy()).mean() > 0.9


@pytest.mark.parametrize(
    ("cell", "masses"),
    [
        ("a", {"a": 1}),
        ("a|b", {"ab": 1}),
        ("a (0.8)", {"a": 0.8, "abc": 0.2}),
        ("a: 0.5; b|c: 0.3", {"a": 0.5, "bc": 0.3, "abc": 0.2}),
        ("", {"abc": 1}),
    ],
)
def test_each_form_of_answer_is_a_mass_function(cell, masses):
    sheet = {"case": ["k1", "k2", "k3"], "s1": [cell, "b", "c"], "s2": ["", "b", "a|c"]}
    found = runs.fuse(sheet, method="rule", parameters={"reliabilities": 1}).masses[0]
    assert {key: found[set(key)] for key in masses} == approx(masses)


def test_a_row_of_probabilities_is_an_answer():
    sheet = {"case": [1, 1], "source": ["x", "y"], "p(a)": [0.6, 0.8], "p(b)": [0.4, 0.2]}
    found = runs.fuse(sheet, method="rule", parameters={"reliabilities": 1}).masses[0]
    assert found["a"] == approx(0.48 / 0.56)


def test_known_truths_make_the_promise_a_measured_one():
    sheet = graders(300)
    assert runs.fuse(sheet, ignore="truth").promise == "estimated"
    result = runs.fuse(sheet.drop(columns="truth"), truth=sheet.set_index("essay")["truth"][:150])
    assert result.promise == "measured"
    table = result.to_pandas()[150:]
    certain = table["status"] == "certain"
    assert certain.mean() > 0.6
    assert (table["label"] != sheet["truth"][150:])[certain].mean() < 0.08
    assert_one_story(result)


def test_one_bad_case_costs_the_others_nothing():
    sheet = {
        "pump": ["fine", "torn", "silent"],
        "s1": ["ok", "ok", ""],
        "s2": ["ok", "worn", ""],
    }
    result = runs.fuse(sheet, method="rule", parameters={"reliabilities": 1})
    assert result.to_pandas()["status"].tolist() == ["certain", "ambiguous", "ambiguous"]
    assert "total conflict on case torn" in said(result)
    assert "anything is possible: silent" in said(result)


def test_a_split_panel_is_named_with_its_dissenters():
    sheet = graders(40).drop(columns="truth")
    sheet = sheet.assign(**dict.fromkeys(sheet.columns[1:], graders(40)["truth"]))
    sheet.loc[3, ["g1", "g2", "g3", "g4", "careless"]] = ["pass"] * 3 + ["fail"] * 2
    result = runs.fuse(sheet)
    assert "contradict each other on 1 case: e003" in said(result)
    assert result.to_pandas()["dissenting"][3] == "g4|careless"


def test_two_spellings_and_a_lone_source_are_named():
    sheet = graders(40).drop(columns="truth")
    assert "'Pass'" in said(runs.fuse(sheet.assign(g1=sheet["g1"].replace("pass", "Pass"))))
    assert "'g1'" in said(runs.fuse(sheet[["essay", "g1"]]))


@pytest.mark.parametrize(
    "text",
    [
        "truth,0,1,ask\n0,0,1,0.5\n1,8,0,0.5\n",
        ",0,1,ask\n0,0,1,0.5\n1,8,0,0.5\n",
        "Our costs\n\nask;1;truth;0;remark\n0,5;1;0;0;agreed\n0,5;0;1;8;a guess\n",
        "truth,action,cost\n0,0,0\n0,1,1\n0,ask,0.5\n1,0,8\n1,1,0\n1,ask,0.5\n",
    ],
    ids=["plain", "bare corner", "titled and reordered", "long"],
)
def test_costs_are_read_in_every_usual_layout(tmp_path, text):
    (tmp_path / "costs.csv").write_text(text)
    expected = {"0": {"0": 0, "1": 1, "ask": 0.5}, "1": {"0": 8, "1": 0, "ask": 0.5}}
    assert read_costs(tmp_path / "costs.csv") == expected


@pytest.mark.parametrize("typed", ["WEB", "web.", "\uff57\uff45\uff42"])
def test_another_spelling_of_a_category_is_named_and_can_be_merged(tmp_path, typed):
    frame = shoppers(60)
    frame.loc[0, "channel"] = typed
    frame.to_csv(path := tmp_path / "shop.csv", index=False)
    assert repr(typed) in said(runs.cluster(path, 2))
    assert read_table(path, merge_case=True)["channel"].text[0] == "web"


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(75, 10, 300).round(),
        lambda rng: rng.lognormal(12, 0.4, 300).round(-3),
        lambda rng: rng.integers(50, 104, 300),
        lambda rng: rng.negative_binomial(1, 0.15, 300),
        lambda rng: [*rng.normal(75, 10, 299).round().astype(int), "unknown"],
    ],
    ids=["weights", "prices", "evenly spread", "counts", "with a word"],
)
def test_amounts_are_refused_before_any_fit(draw, monkeypatch):
    monkeypatch.setattr(Problem, "fit", lambda *_: pytest.fail("It began to fit."))
    with pytest.raises(InputError, match=r"'it' is continuous.*evframe regress.*--category it"):
        runs.classify(shoppers().assign(it=draw(np.random.default_rng(0))), "it")


@pytest.mark.parametrize(("first", "categories"), [(0, ()), (1001, ["it"])])
def test_many_classes_may_have_numbers_for_names(first, categories):
    codes = np.arange(320) % 40
    table = {"x": codes + np.random.default_rng(0).normal(0, 0.1, 320), "it": first + codes}
    result = runs.classify(table, "it", method="eknn", categories=categories)
    assert len(result.masses.frame) == 40


def test_a_class_is_described_by_the_rows_that_truly_belong_to_it():
    rng = np.random.default_rng(0)
    overtime = rng.random(400) < 0.3
    left = rng.random(400) < np.where(overtime, 0.7, 0.2)
    frame = pd.DataFrame({"overtime": np.where(overtime, "on", "off"), "x": rng.normal(size=400)})
    result = runs.classify(frame.assign(left=np.where(left, "Yes", "No")), "left", method="dslogit")
    typical, leavers = result.findings.typical_values(), result.findings.groups[1]
    assert (leavers.size, typical.title) == (left.sum(), "Typical values, by true class")
    assert leavers.traits[0].shares["on"] == approx(overtime[left].mean())
    assert result.findings.profiles().title == "Profiles, by true class"
    new = runs.predict(result.model, frame).findings
    assert new.typical_values().title == "Typical values, by predicted class"
    assert new.groups[1].traits[0].shares["on"] > 0.95


def test_a_script_sees_every_warning_and_they_follow_the_risk():
    rng = np.random.default_rng(0)
    rare = rng.random(1000) < 0.06
    table = {"x": rng.normal(size=1000) + 1.5 * rare, "y": np.where(rare, "rare", "usual")}
    result = runs.classify(table, "y", method="dslogit")
    for each in (result, result.at_risk(0.001), result.at_risk(0.05, per_class=True)):
        assert [*each.warnings] == each.findings.warnings()
    assert ["of class 'rare' are certain of another" in text for text in result.warnings] == [True]
    assert ["No row can be" in text for text in result.at_risk(0.001).warnings] == [True]
    assert result.at_risk(0.001).at_risk(0.05).warnings == result.warnings


def test_a_model_takes_a_record_a_list_of_them_and_a_polars_frame():
    import polars as pl

    frame = shoppers(90).assign(member=lambda f: np.where(f["age"] > 40, "yes", "no"))
    model, new = runs.classify(frame, "segment", method="dslogit").model, frame[:3].fillna(50)
    expected = runs.predict(model, new).confidence.tolist()
    records = new.assign(member=new["member"] == "yes").to_dict("records")
    for data in (records, records[0], new.iloc[0], pl.DataFrame(records)):
        found = runs.predict(model, data).to_pandas()["confidence"].tolist()
        assert found == approx(expected[: len(found)])
