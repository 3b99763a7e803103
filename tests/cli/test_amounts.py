"""``evframe regress``, and what is done with its models."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client

from evframe import runs
from evframe.runs._parts import predict_parts
from tests.runs.test_regress import QUICK, houses

FIT = (
    "regress houses.csv --target price --method ennreg --folds 3 -p n_prototypes=1 -p xi=0.01 "
    "-p rho=1 -p eta=1 -p max_iter=15"
)


@pytest.fixture(autouse=True)
def tables(tmp_path):
    houses(300).to_csv(tmp_path / "houses.csv", index=False)
    houses(300, 1, shift=40).to_csv(tmp_path / "dearer.csv", index=False)


def test_a_model_is_fitted_tested_and_recalibrated(evframe):
    printed = evframe(f"{FIT} --within 12 --above 300 --reasons --out r.csv --save-model m")
    table = pd.read_csv("r.csv")
    assert table.columns[3:9].tolist() == [
        *("estimate", "low", "high", "status", "confidence", "outlier_score")
    ]
    assert f"{(table['status'] == 'certain').sum()} certain" in printed
    assert (table["bel(above)"] <= table["pl(above)"]).all()
    assert table["reasons"][table["size"].idxmax()].startswith("higher: size = ")

    assert "promise is broken" in evframe("predict m dearer.csv --target price", warnings=True)
    evframe("recalibrate m dearer.csv --target price --save-model renewed")
    houses(2000, 2, shift=40).to_csv("next.csv", index=False)
    evframe("predict renewed next.csv --target price --strict --out next_r.csv")
    table = pd.read_csv("next_r.csv")
    assert table["price"].between(table["low"], table["high"]).mean() > 0.92


@pytest.mark.slow
def test_methods_are_compared_and_one_runs_by_its_name(evframe):
    houses(60).to_csv("few.csv", index=False)
    printed = evframe("regress few.csv --target price --compare --folds 2")
    assert {"regpool", "ennreg", "RMSE"} <= {*printed.split()}
    evframe("run ennreg few.csv --target price -p max_iter=15 --out r.csv --report r.html")
    table = pd.read_csv("r.csv")
    assert table["estimate"].between(table["low"], table["high"]).all()
    assert "Predicting price in few.csv" in Path("r.html").read_text("utf-8")


@pytest.mark.slow
def test_dask_gives_the_answers_and_the_objections_of_one_file(tmp_path):
    model, new = runs.regress(houses(300), "price", within=12, **QUICK).model, houses(300, 1, 40)
    (parts := tmp_path / "parts").mkdir()
    for k in range(3):
        new[100 * k : 100 * k + 100].to_csv(parts / f"{k}.csv", index=False)
    with Client(processes=False, dashboard_address=None) as client:
        found = predict_parts(client, model, parts, {}, tmp_path / "out", target="price")
    whole = runs.predict(model, new, target="price")
    gathered = pd.concat(map(pd.read_csv, sorted((tmp_path / "out").iterdir())))
    ends = ["estimate", "low", "high"]
    np.testing.assert_allclose(gathered[ends], whole.to_pandas()[ends], rtol=1e-5)
    assert found.objections == whole.objections != []
    assert found.scores["RMSE"] == pytest.approx(whole.scores["RMSE"])
