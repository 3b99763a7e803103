"""The job for amounts, and grades in ``classify``."""

import runpy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from evframe import InputError
from evframe.files import Project, load_model, load_project, read_table, save_model, save_project
from evframe.runs import (
    Findings,
    Viewer,
    classify,
    load_example,
    predict,
    rank_methods,
    recalibrate,
    regress,
    write_report,
    write_result,
    write_script,
)

QUICK = {
    "method": "ennreg",
    "parameters": {"n_prototypes": 1, "xi": 0.01, "rho": 1, "eta": 1, "max_iter": 15},
    "folds": 3,
}


def houses(n, seed=0, shift=0):
    rng = np.random.default_rng(seed)
    size, town = rng.uniform(40, 140, n), rng.choice(["east", "west"], n)
    noise = rng.normal(size=n) * np.where(town == "east", 3, 25)
    return pd.DataFrame({"size": size, "town": town, "price": 100 + 2 * size + noise + shift})


@pytest.fixture(scope="module")
def fitted():
    return regress(houses(400), "price", within=12, above=300, **QUICK)


def test_the_table_and_the_scores_are_those_of_the_plain_formulas(fitted):
    table = fitted.to_pandas()
    assert list(table)[3:12] == [
        *("estimate", "low", "high", "status", "confidence", "outlier_score"),
        *("bel(above)", "p(above)", "pl(above)"),
    ]
    errors, certain = table["price"] - table["estimate"], table["status"] == "certain"
    expected = {
        "RMSE": (errors**2).mean() ** 0.5,
        "MAE of always the median": (table["price"] - table["price"].median()).abs().mean(),
        "coverage": table["price"].between(table["low"], table["high"]).mean(),
        "error of certain rows": (errors[certain].abs() > 12).mean(),
    }
    assert {name: fitted.scores[name] for name in expected} == pytest.approx(expected)
    assert (
        certain[table["town"] == "east"].mean()
        > 0.9
        > 0.1
        > certain[table["town"] == "west"].mean()
    )


def test_the_terms_change_with_no_refit(fitted):
    changed, new = fitted.at_risk(0.2, within="1%"), houses(1500, 1)
    assert_allclose(changed.labels, fitted.labels)
    assert predict(changed.model, new, target="price").scores["coverage"] == pytest.approx(
        0.8, abs=0.05
    )
    assert (changed.status() == "certain").sum() < (fitted.status() == "certain").sum()
    with pytest.raises(InputError, match="no classes"):
        fitted.at_risk(0.1, per_class=True)


def test_a_shift_breaks_the_promise_and_recalibrating_mends_it(fitted):
    alike = (predict(fitted.model, houses(100, seed), target="price") for seed in range(1, 11))
    assert sum(bool(each.objections) for each in alike) <= 2
    assert (
        "promise is broken"
        in predict(fitted.model, houses(300, 1, 20), target="price").objections[0]
    )
    assert "'size'" in predict(fitted.model, houses(300, 1).assign(size=400)).objections[0]
    renewed = recalibrate(fitted.model, houses(300, 1, 20), "price").model
    assert predict(renewed, houses(1000, 2, 20), target="price").scores["coverage"] > 0.92
    with pytest.raises(InputError, match="that the model learnt"):
        recalibrate(fitted.model, houses(400), "price")


def test_blanks_and_strange_rows_get_wider_intervals(fitted):
    rows = pd.DataFrame({"size": [90, None, 900], "town": "east"})
    found = predict(fitted.model, rows).to_pandas()
    usual, blank, strange = found["high"] - found["low"]
    assert min(blank, strange) > 4 * usual
    assert found["status"].tolist() == ["certain", "ambiguous", "outlier"]


def test_every_output_keeps_the_answers(fitted, tmp_path):
    save_model(tmp_path / "m", fitted.model)
    save_project(tmp_path / "p", Project(table=fitted.table, runs=[fitted]))
    new, (again,) = houses(20, 1), load_project(tmp_path / "p").runs
    pd.testing.assert_frame_equal(
        *(predict(m, new).to_pandas() for m in (fitted.model, load_model(tmp_path / "m")))
    )
    assert again.masses == fitted.masses
    assert Findings(fitted.table, again).story() == fitted.findings.story()
    write_result(tmp_path / "some.xlsx", fitted.table, again, rows=[3, 5])
    assert_allclose(
        read_table(tmp_path / "some.xlsx", sheet="Result")["estimate"].numbers,
        fitted.labels[[3, 5]],
    )
    write_script(tmp_path / "run.py", fitted.table, fitted)
    assert_allclose(runpy.run_path(tmp_path / "run.py")["result"].labels, fitted.labels)
    write_report(tmp_path / "r.html", fitted.table, fitted)
    assert "Amounts that look wrong" in (tmp_path / "r.html").read_text(encoding="utf-8")


def with_cells(**cells):
    table = houses(80).astype({"price": object})
    for row, cell in cells.items():
        table.loc[int(row[1:]), "price"] = cell
    return table


@pytest.mark.parametrize(
    ("table", "options", "said"),
    [
        (with_cells(r3="<0.5", r7="ask"), {}, "2 cells with no exact amount: '<0.5' in row"),
        (with_cells(r3=9e6), {}, "lies far outside the others"),
        (houses(80).assign(tax=lambda t: t["price"] ** 2 / 7), {}, "'tax' alone tells"),
        (houses(80, shift=-280), {"within": "10%"}, "shrinks to nothing around zero"),
        (houses(80), {"within": 0.1}, "No row can be called certain"),
        (houses(15), {}, "at least 19 held-out rows"),
    ],
)
def test_a_doubtful_target_gets_a_warning_and_an_answer(table, options, said):
    result = regress(table, "price", **QUICK, **options)
    assert any(said in text for text in result.warnings)
    assert result.scores["RMSE"] < 40
    assert len(result.to_pandas()) == len(table)


def test_a_sorted_table_is_no_leak():
    table = houses(200).sort_values("price").assign(floor=np.arange(200) % 2)
    assert not regress(table, "price", **QUICK).warnings


@pytest.mark.parametrize(
    ("job", "target", "options", "said"),
    [
        (regress, "one", {}, "is 1 in every row"),
        (regress, "town", {}, "use evframe classify"),
        (classify, "price", {}, "use evframe regress"),
        (regress, "price", {"folds": 0}, "2 folds or more"),
        (regress, "price", {"above": np.nan}, "finite number"),
        (classify, "town", {"within": 3}, "'within'"),
        (classify, "town", {"orders": {"town": ["east", "north"]}}, "lacks 'west'"),
    ],
)
def test_what_cannot_be_learnt_is_refused(job, target, options, said):
    with pytest.raises(InputError, match=said):
        job(houses(60).assign(one=1), target, **options)


def test_rows_are_judged_by_earlier_ones_and_decay_is_told():
    table = houses(600).assign(month=np.arange(600) // 50)
    table["price"] += np.where(table["month"] >= 10, 90, 0)
    result = regress(table, "price", time="month", **QUICK)
    assert any("The scores decay" in text for text in result.warnings)
    assert "failed in the latest period" in result.objections[0]


def test_intervals_mostly_hold_far_ahead_although_the_prices_wander():
    coverages = []
    for seed in range(4, 9):
        rng = np.random.default_rng(seed)
        table = houses(1500, seed).assign(month=np.arange(1500) // 30, town="east")
        walk = rng.normal(0, 3, 50).cumsum().repeat(30)
        table["price"] = 300 + 2 * table["size"] + rng.normal(0, 5, 1500) + walk
        model = regress(table[:1000], "price", time="month", **QUICK).model
        coverages.append(predict(model, table[1000:], target="price").scores["coverage"])
    assert np.median(coverages) > 0.95


@pytest.mark.parametrize(
    ("job", "options"), [(regress, QUICK), (classify, {"method": "dslogit", "folds": 3})]
)
def test_answers_that_hardly_beat_a_guess_are_called_so(job, options):
    table = houses(2000)
    table["y"] = table["price"] if job is regress else table["price"] > 280
    table = table.drop(columns="price")
    shuffled = table.assign(y=np.random.default_rng(0).permutation(table["y"]))
    said = [" ".join(job(t, "y", **options).findings.warnings()) for t in (table[:200], shuffled)]
    assert ["hardly beat a guess" in text for text in said] == [False, True]


def test_an_assurance_and_weights_are_kept():
    table = houses(500).assign(w=lambda t: np.where(t["town"] == "east", 1, 0.001))
    assert regress(table, "price", weight="w", **QUICK).scores["RMSE"] < 6
    assured = regress(table.drop(columns="w"), "price", assurance=0.9, within=12, **QUICK)
    assert "with 90% assurance" in assured.findings.promise()
    assert predict(assured.model, houses(2000, 1), target="price").scores["coverage"] > 0.95


@pytest.mark.slow
def test_the_default_method_explains_itself_and_is_ranked():
    table, _ = load_example("flats")
    result = regress(table, "rent", parameters={"n_trees": 10})
    columns = Viewer(table, result).view("columns").columns
    directions = dict(zip(columns["Column"], columns["Direction"], strict=True))
    assert directions["area"] == "more gives more"
    assert directions["minutes to transit"] == "more gives less"
    assert directions["district"] == "most for harbour, least for outer"
    ranking = rank_methods(houses(60), "price", task="regression", folds=2).columns
    assert set(ranking["method"]) == {"regpool", "ennreg"}
    assert ranking["RMSE"] == sorted(ranking["RMSE"])


def graded(names):
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    ranks = np.digitize(x + rng.normal(0, 0.6, 400), [-1.2, -0.4, 0.4, 1.2])
    return pd.DataFrame({"x": x, "z": rng.normal(size=400), "y": np.array(names)[ranks]}), ranks


@pytest.mark.parametrize(
    ("names", "options"),
    [
        ([8, 9, 10, 11, 12], {}),
        (["Never", "Rarely", "Sometimes", "Often", "Always"], {}),
        (list("qwert"), {"orders": {"y": list("qwert")}}),
    ],
)
def test_grades_get_runs_and_a_score_of_how_far_off(names, options):
    (table, ranks), order = graded(names), [*map(str, names)]
    result = classify(table, "y", method="eknn", **options)
    found = result.to_pandas()
    assert all(f"|{run}|" in f"|{'|'.join(order)}|" for run in found["could_be"] if run)
    steps = np.abs(found["label"].map(order.index) - ranks)
    assert result.scores["mean grades off"] == pytest.approx(steps.mean())


def test_numbers_that_are_codes_are_not_taken_for_grades():
    assert "mean grades off" not in classify(graded([3, 1, 5, 2, 4])[0], "y", method="eknn").scores
    table = graded([1, 2, 3, 4, 5])[0]
    assert "mean grades off" not in classify(table, "y", method="eknn", categories=["y"]).scores
