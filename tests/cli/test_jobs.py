"""``evframe cluster``, ``classify`` and ``fuse``, and ``predict`` with their models."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.tables import graders, machines, shoppers

ANSWERS = ["label", "status", "could_be", "confidence", "outlier_score"]
LINES = {
    "cluster": "cluster shop.csv --ignore segment --clusters 3",
    "classify": "classify shop.csv --target segment --method dslogit",
    "fuse": "fuse grades.csv --truth truth",
}


@pytest.fixture(autouse=True)
def tables(tmp_path):
    shoppers().to_csv(tmp_path / "shop.csv", index=False)
    graders().to_csv(tmp_path / "grades.csv", index=False)


@pytest.mark.parametrize("job", LINES)
@pytest.mark.slow
def test_a_job_writes_its_table_report_model_and_script(evframe, job):
    line, source = LINES[job], LINES[job].split()[1]
    printed = evframe(f"{line} --out r.csv --report r.html --save-model m --script s.py")
    own, result = pd.read_csv(source), pd.read_csv("r.csv")
    pd.testing.assert_frame_equal(result[own.columns], own)
    assert result.columns[own.shape[1] :][:5].tolist() == ANSWERS
    assert f"{(result['status'] == 'certain').sum()} certain" in printed
    sizes = result["could_be"].str.count(r"\|") + 1
    assert ((sizes > 1) == (result["status"] == "ambiguous")).all()
    assert "At most 5% of the certain" in Path("r.html").read_text("utf-8")

    evframe(f"predict m {source} --out again.csv")
    again = pd.read_csv("again.csv")
    assert again.columns[own.shape[1] :][:5].tolist() == ANSWERS
    assert (again["label"] == result["label"]).mean() > 0.95

    script = subprocess.run([sys.executable, "s.py"], capture_output=True, text=True)
    assert script.returncode == 0, script.stderr
    (written,) = Path().glob("s_*.csv")
    assert pd.read_csv(written)["status"].equals(result["status"])


def test_a_workbook_has_answers_masses_and_a_guide(evframe):
    shoppers().rename(columns={"zone": "status"}).to_csv("shop.csv", index=False)
    evframe(f"{LINES['cluster']} --out r.xlsx")
    answers, masses, guide = pd.read_excel("r.xlsx", sheet_name=None, engine="calamine").values()
    assert answers.columns[7:12].tolist() == ANSWERS
    assert answers.columns[5].startswith("status")
    assert answers.iloc[:, 5].tolist() == shoppers()["zone"].tolist()
    np.testing.assert_allclose(masses.filter(like="m(").sum(axis=1), 1)
    assert set(answers.columns) <= set(guide.iloc[:, 0])


def test_a_model_judges_other_orders_new_categories_and_blanks(evframe):
    evframe(f"{LINES['classify']} --save-model m")
    new = shoppers(60, seed=1).drop(columns="segment")
    new.assign(channel=new["channel"].mask(new.index < 5)).to_csv("blank.csv", index=False)
    odd = new.assign(channel=new["channel"].mask(new.index < 5, "pigeon"))
    odd.iloc[:, ::-1].to_csv("odd.csv", index=False)
    evframe("predict m blank.csv --out a.csv")
    assert "'pigeon'" in evframe("predict m odd.csv --out b.csv", warnings=True)
    pd.testing.assert_frame_equal(pd.read_csv("a.csv")[ANSWERS], pd.read_csv("b.csv")[ANSWERS])


def test_the_risk_of_a_model_changes_with_no_refit(evframe):
    evframe(f"{LINES['classify']} --save-model m")
    counts = []
    for risk in (0.002, 0.2):
        evframe(f"predict m shop.csv --risk {risk} --out r.csv")
        counts.append((pd.read_csv("r.csv")["status"] == "certain").sum())
    assert counts[0] < counts[1]


@pytest.mark.parametrize(
    ("change", "column"),
    [
        (lambda frame: frame.drop(columns="age"), "'age'"),
        (lambda frame: frame.assign(channel=frame["age"]), "'channel'"),
        (lambda frame: frame.assign(age=frame["channel"]), "'age'"),
    ],
    ids=["absent", "numbers for categories", "categories for numbers"],
)
def test_a_column_that_does_not_fit_the_model_is_named(evframe, change, column):
    evframe(f"{LINES['classify']} --save-model m")
    change(shoppers()).to_csv("new.csv", index=False)
    assert column in evframe("predict m new.csv --out r.csv", 2)
    assert not Path("r.csv").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("cluster shop.csv --risk 0.5", "below 0.5"),
        ("cluster shop.csv --method eknn", "evframe classify"),
        ("cluster shop.csv --out shop.csv", "already reads"),
        ("cluster names.csv", "'name'"),
        ("classify shop.csv", "--target"),
        ("classify shop.csv --target spend", "'spend'"),
        ("classify shop.csv --target customer", "'customer'"),
        ("classify shop.csv --target segment --costs costs.csv", "'pirate'"),
        ("fuse grades.csv --case pupil", "'pupil'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(evframe, line, cause):
    Path("names.csv").write_text("name\n" + "".join(f"n{k}\n" for k in range(40)))
    Path("costs.csv").write_text("truth,family,student,retired\npirate,1,1,1\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in evframe(f"{line} --report r.html", 2)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.slow
def test_methods_are_ranked_on_the_same_folds(evframe):
    table = evframe(f"{LINES['classify']} --compare").partition("same folds")[2]
    assert all(name in table for name in ("pool", "eknn", "dslogit", "enn"))


def test_run_points_to_the_job_when_it_leaves_columns_out(evframe):
    printed = evframe("run ecm shop.csv --missing drop", warnings=True)
    assert "evframe cluster" in printed


def test_a_script_never_writes_over_its_input(evframe):
    Path("shop.csv").rename("survey_result.csv")
    before = Path("survey_result.csv").read_bytes()
    evframe("run ecm survey_result.csv --missing drop --script survey.py")
    assert subprocess.run([sys.executable, "survey.py"], capture_output=True).returncode == 0
    assert Path("survey_result.csv").read_bytes() == before


def test_combine_says_high_conflict_in_words(evframe):
    lines = (f"d{k},grade{2 + (k > 2)},0.9\nd{k},*,0.1\n" for k in range(5))
    Path("panel.csv").write_text("source,set,mass\n" + "".join(lines))
    printed = evframe("combine panel.csv", warnings=True)
    assert "contradict each other (3 sources for grade2, 2 sources for grade3" in printed


def test_a_broken_promise_comes_first_and_recalibration_mends_it(evframe):
    machines().to_csv("old.csv", index=False)
    for name, seed in (("new.csv", 1), ("next.csv", 2)):
        machines(seed=seed).assign(heat=lambda rows: rows["heat"] + 6).to_csv(name, index=False)
    evframe("classify old.csv --target state --method dslogit --save-model m")
    printed = evframe("predict m new.csv --target state --strict --out r.csv", 3)
    assert printed.startswith("The promise is broken.")
    assert "should be wrong" not in printed
    assert len(pd.read_csv("r.csv")) == 600
    assert evframe("predict m new.csv").startswith("Columns that the model relies on")

    evframe("recalibrate m new.csv --target state --save-model renewed")
    assert "At most 5%" in evframe("predict renewed next.csv --target state --strict")
    assert "already reads" in evframe("recalibrate m new.csv --target state --save-model m", 2)
