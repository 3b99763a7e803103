import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evframe import CredalPartition, Frame, InputError, MassFunction, runs
from evframe.files import load_model, parse_table, read_table, save_model
from evframe.plugin import Input, Registry, discover
from evframe.runs import Findings, RunResult, RunSpec, Viewer, result_columns, run
from evframe_ecm import ECM
from evframe_eknn import EKNN
from tests.sample_plugins import Plain, Spy, plugin_of

HOLED = "id,x,y,hint\nr1,0,1,a\nr2,,2,b\nr3,2,3,a|b\nr4,4,8,\nr5,10,9,b\n"
SPY = Registry(
    {
        "spy": plugin_of(
            Spy, "spy", inputs=[Input("partial_labels", "labels"), Input("pairs", "links")]
        )
    }
)


def test_a_run_is_the_estimator_on_standardised_features(blobs_csv):
    frame = pd.read_csv(blobs_csv)
    scaler = StandardScaler().fit(frame[["x", "y"]])
    direct = ECM(3, random_state=4).fit(scaler.transform(frame[["x", "y"]]))
    result = run(blobs_csv, RunSpec("ecm", {"n_clusters": 3}, target="LABEL", seed=4))
    assert (result.spec.id, result.spec.features) == ("name", ("x", "y"))
    assert result.masses.masses == approx(direct.partition_.masses, abs=1e-8)
    assert result.centers == approx(scaler.inverse_transform(direct.cluster_centers_))
    assert result.scores == {"ARI": approx(adjusted_rand_score(frame["label"], direct.labels_))}


def test_blank_cells_are_refused_by_their_place_in_the_file():
    with pytest.raises(InputError, match=r"row 3, column 'x'.*--missing drop"):
        run(parse_table(HOLED), RunSpec("spy"), registry=SPY)


def test_dropped_rows_keep_every_input_and_result_aligned():
    spec = RunSpec(
        "spy",
        labels="hint",
        row_labels={4: ["c"]},
        inputs={"links": [(0, 1), (2, 4)]},
        missing="drop",
        scale=False,
    )
    result = run(table := parse_table(HOLED), spec, registry=SPY)
    seen = result.model.state
    assert seen["X_"][:, 0].tolist() == [0, 2, 4, 10]
    assert seen["labels_given_"] == ["a", {"a", "b"}, None, "c"]
    assert seen["links_"].tolist() == [[1, 3]]
    columns = result_columns(table, result)
    assert columns["id"].tolist() == ["r1", "r2", "r3", "r4", "r5"]
    assert columns["status"].tolist() == ["ambiguous", "dropped", *["ambiguous"] * 3]


def test_rs_blank_label_is_pointed_out():
    result = run(parse_table("x,hint\n1,a\n2,NA\n"), RunSpec("spy", labels="hint"), registry=SPY)
    assert "In column 'hint', 'NA' counts as a class" in result.notes[0]


def test_imputing_and_constant_columns():
    table = parse_table("x,one\n0,0.1\n,0.1\n2,0.1\n10,0.1\n")
    seen = run(table, RunSpec("spy", missing="impute"), registry=SPY).model.state["X_"]
    filled = np.array([0, 2, 2, 10])
    assert seen == approx(np.column_stack([(filled - filled.mean()) / filled.std(), np.zeros(4)]))


def test_a_classifiers_scores_are_held_out(blobs_csv):
    frame = pd.read_csv(blobs_csv)
    frame["y"] *= 1000
    frame.loc[20:24, "label"] = "a"  # wrong labels, which a training score would not reveal
    frame.loc[:9, "label"] = None
    result = run(frame, RunSpec("eknn", {"n_neighbors": 1}, target="label", seed=3))
    X, y = frame.loc[10:, ["x", "y"]], frame.loc[10:, "label"]
    folds = StratifiedKFold(5, shuffle=True, random_state=3)
    answers = cross_val_predict(make_pipeline(StandardScaler(), EKNN(1)), X, y, cv=folds)
    assert result.scores["accuracy"] == approx((answers == y).mean())
    assert result.scores["accuracy"] < 1
    assert set(result_columns(frame, result)["label"][:10]) == {"a", "b", "c"}


def test_a_class_that_a_fold_never_sees(blobs_csv):
    frame = pd.read_csv(blobs_csv)
    frame.loc[0, "label"] = "rare"
    result = run(frame, RunSpec("dslogit", target="label"))
    assert result.plots[0].columns["true class"] == ["a", "b", "c", "rare"]
    assert 0.8 < result.scores["accuracy"] < 1


def test_soft_labels_from_a_column_of_sets(blobs_csv):
    frame = pd.read_csv(blobs_csv)
    frame.loc[:5, "label"] = ["a|b", "b|c", None, "a", "b", "*"]
    result = run(frame, RunSpec("eknn", labels="label"))
    assert result.masses.frame == Frame(["a", "b", "c"])
    assert "2 rows with no class" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (RunSpec("emc"), "Did you mean 'ecm'"),
        (RunSpec("ecm", {"n_cluster": 2}), "Did you mean 'n_clusters'"),
        (RunSpec("ecm", target="labl"), "Did you mean 'label'"),
        (RunSpec("ecm", labels="label"), "takes no partial labels"),
        (RunSpec("ecm", features=["x", "label"]), "'label' holds text"),
        (RunSpec("ecm", ignore=["x", "y"]), "no column of numbers"),
        (RunSpec("eknn"), "--target"),
        (RunSpec("eknn", target="y"), "'y' is continuous"),
        (RunSpec("evclus", {"metric": "precomputed"}), "must be square"),
        (RunSpec("cecm", inputs={"must_link": [(0, 90)]}), r"\(0, 90\)"),
    ],
)
def test_bad_specs(blobs_csv, spec, message):
    with pytest.raises(InputError, match=message):
        run(blobs_csv, spec)


@pytest.mark.parametrize(
    "name",
    [
        k
        for k, each in discover().algorithms.items()
        if each.task in ("clustering", "classification")
    ],
)
@pytest.mark.slow
def test_a_saved_model_gives_the_live_masses(name, blobs_csv, tmp_path):
    frame = pd.read_csv(blobs_csv)
    result = run(frame, RunSpec(name, target="label", folds=0))
    X = StandardScaler().fit_transform(frame[["x", "y"]])
    live = discover().algorithm(name).load()()
    live.set_params(**{"random_state": 0} if "random_state" in live.get_params() else {})
    live.fit(X, *[frame["label"].to_numpy(str)] * (result.task == "classification"))
    save_model(tmp_path / "model", result.model)
    predicted = runs.predict(load_model(tmp_path / "model"), frame[["y", "name", "x"]][:20])
    assert predicted.masses.masses == approx(live.predict_mass(X[:20]).masses, abs=1e-5)
    assert predicted.masses == result.model.predict_mass(frame[:20])
    with pytest.raises(InputError, match=r"lacks columns.*'y'"):
        runs.predict(result.model, frame[["x"]])


def test_a_plain_third_party_estimator_is_saved_with_no_code_of_its_own(blobs_csv, tmp_path):
    registry = Registry({"mine": plugin_of(Plain)})
    result = run(blobs_csv, RunSpec("mine", {"steep": True}), registry=registry)
    save_model(tmp_path / "model", result.model)
    assert load_model(tmp_path / "model").predict_mass(blobs_csv, registry) == result.masses


def test_a_named_dissimilarity_matrix_is_noticed(blobs_csv, tmp_path):
    frame = pd.read_csv(blobs_csv, index_col="name")
    X = frame[["x", "y"]].to_numpy()
    pd.DataFrame(cdist(X, X), frame.index, frame.index).assign(label=frame["label"]).to_csv(
        tmp_path / "d.csv"
    )
    result = run(tmp_path / "d.csv", RunSpec("eknn", target="label"))
    assert result.dissimilarities
    assert result.scores == approx(
        run(blobs_csv, RunSpec("eknn", target="label", scale=False)).scores, abs=1e-6
    )
    plane = Findings(tmp_path / "d.csv", result).plane
    placed = np.column_stack([plane.x, plane.y])
    assert cdist(placed, placed) == approx(cdist(X, X), abs=1e-6)


def test_pairs_from_a_file(blobs_csv):
    table = read_table(blobs_csv)
    assert runs.read_input(parse_table("p00,p03\np04,p01\n"), "pairs", table, "name") == [
        (0, 3),
        (4, 1),
    ]
    assert runs.read_input(parse_table("i,j\n1,4\n5,2\n"), "pairs", table) == [(0, 3), (4, 1)]
    with pytest.raises(InputError, match=r"Row 2 .* '0', which is not a row number from 1 to 90"):
        runs.read_input(parse_table("i,j\n0,4\n"), "pairs", table)


def test_sweep(blobs_csv):
    found = runs.sweep(blobs_csv, RunSpec("ecm"), [2, 3, 4], n_resamples=2)
    X = StandardScaler().fit_transform(pd.read_csv(blobs_csv)[["x", "y"]])
    assert found.criteria["silhouette"] == approx(
        [silhouette_score(X, r.labels) for r in found.results]
    )
    assert (
        np.argmax(found.criteria["silhouette"]) == np.argmin(found.criteria["nonspecificity"]) == 1
    )
    assert found.criteria["stability"][1] > 0.9
    assert (
        runs.sweep(blobs_csv, RunSpec("ecm"), [2, 3, 4], n_resamples=2, n_jobs=2).criteria
        == found.criteria
    )


def hand_made(sets, labels):
    """Rows that are sure of a set. Between two clusters, each has some belief of its own."""
    frame = Frame(["A", "B", "C"])
    masses = CredalPartition.stack(
        MassFunction(frame, {tuple(A): 0.8} | dict.fromkeys(A, 0.1))
        if len(A) == 2
        else MassFunction.logical(frame, A)
        for A in sets
    )
    spec = RunSpec("none", features=["x1"])
    return RunResult(
        spec=spec,
        title="",
        task="clustering",
        rows=np.arange(len(sets)),
        masses=masses,
        labels=np.array(labels),
    )


def test_rows_in_words():
    result = hand_made(["A", {"A", "B"}, {"A", "B", "C"}, (), {"B", "C"}], [0, 1, 2, 0, 1])
    findings = Findings(np.arange(5.0)[:, None], result)
    openings = [findings.sentence(row).split(":")[0] for row in range(4)]
    assert openings == ["In cluster A", "Between A and B", "Undecided", "An outlier"]
    assert findings.tally.headline() == "1 certain, 3 ambiguous, 1 outlier"
    assert findings.tally.advice().startswith("Most rows (60%) are ambiguous")


def test_comparison_sees_through_a_renumbering():
    first = hand_made(["A", "A", "B", "B", "C", "C"], [0, 0, 1, 1, 2, 2])
    second = hand_made(["C", "C", "A", {"A", "B"}, "B", "B"], [2, 2, 0, 0, 1, 1])
    comparison = runs.compare(first, second)
    assert comparison.changed.tolist() == [3]
    assert comparison.second.labels.tolist() == [0, 0, 1, 1, 2, 2]
    # Three pairs differ in (same, different, either), by (0.9, -0.1, -0.8) or (0.1, -0.9, 0.8).
    assert comparison.rand_index == approx(1 - 3 * ((0.81 + 0.01) / 2) ** 0.5 / 15)


def test_many_focal_sets_are_listed_by_rank(blobs_csv):
    result = run(blobs_csv, RunSpec("ecm", {"n_clusters": 7, "focal_sets": "full", "n_init": 1}))
    columns = result_columns(blobs_csv, result)
    assert not [name for name in columns if name.startswith("m(")]
    assert columns["mass_2"].tolist() == np.sort(result.masses.masses)[:, -2].tolist()
    assert result.masses[0][result.masses.frame.parse(columns["set_1"][0])] == columns["mass_1"][0]


def test_maps_follow_the_tables_own_units(blobs_csv):
    result = run(blobs_csv, RunSpec("eknn", target="label", folds=0))
    regions, mass_of_a, *_ = Viewer(blobs_csv, result).maps()
    image = mass_of_a.layers[0]
    (left, right, bottom, top), (height, width) = image.extent, image.values.shape
    point = {
        "x": [left + 50.5 * (right - left) / width],
        "y": [bottom + 60.5 * (top - bottom) / height],
    }
    assert image.values[60, 50] == approx(result.model.predict_mass(point).mass("a")[0])
    assert {"a", "b", "c"} < {name for name, _ in regions.layers[0].categories}


AWKWARD = ['it\'s "x"', "$y^{$ \\n", "<script>alert(1)</script>"]


@pytest.fixture
def awkward(blobs_csv):
    frame = pd.read_csv(blobs_csv).rename(
        columns=dict(zip(["x", "y", "label"], AWKWARD, strict=True))
    )
    frame[AWKWARD[2]] = frame[AWKWARD[2]].map({"a": "<img src=x>", "b": "=1+1", "c": "_$c^{$"})
    frame.to_csv(blobs_csv, index=False, sep=";", decimal=",")
    return read_table(blobs_csv)


@pytest.mark.parametrize("source_is_gone", [False, True])
@pytest.mark.slow
def test_the_exported_script_reproduces_the_run(awkward, blobs_csv, tmp_path, source_is_gone):
    spec = RunSpec(
        "secm", {"beta": 1.5}, row_labels={0: ["'''"], 1: ["b", "'''"]}, target=AWKWARD[2], seed=7
    )
    result = run(awkward, spec)
    if source_is_gone:
        blobs_csv.unlink()
    runs.write_script(tmp_path / "again.py", awkward, result)
    runs.write_result(tmp_path / "first.csv", awkward, result)
    subprocess.run([sys.executable, tmp_path / "again.py"], check=True, capture_output=True)
    assert (tmp_path / "again_result.csv").read_text() == (tmp_path / "first.csv").read_text()


def test_the_report_is_self_contained_and_escaped(awkward, tmp_path):
    result = run(awkward, RunSpec("eknn", target=AWKWARD[2]))
    runs.write_report(tmp_path / "report.html", awkward, result)
    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page
    assert "<img src=x>" not in page
    assert "&lt;img src=x&gt;" in page
    assert page.count("<img ") == page.count('src="data:image/svg+xml') >= 3
    for part in (
        "Held-out scores",
        "The most doubtful rows",
        "interval dominance",
        "n_neighbors",
        "1995",
    ):
        assert part in page


def test_renaming_reaches_the_export_and_the_model(blobs_csv):
    result = run(blobs_csv, RunSpec("ecm", {"n_clusters": 2})).renamed(["low", "hi|gh"])
    assert r"m(hi\|gh)" in result_columns(blobs_csv, result)
    assert runs.predict(result.model, blobs_csv).masses.frame.labels == ("low", "hi|gh")
    by_mass = replace(result, spec=replace(result.spec, status_rule="largest_mass"))
    assert "set(largest_mass)" in result_columns(blobs_csv, by_mass)
