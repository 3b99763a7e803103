"""What is recorded of each job: its outline, a model, a project and a script."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

from evframe import runs
from evframe.files import Project, read_table, save_model, save_project, write_table
from tests.tables import graders, shoppers

COSTS = {
    "family": {"student": 2, "retired": 2, "ask": 0.5},
    "student": {"family": 1, "retired": 1, "ask": 0.5},
    "retired": {"family": 1, "student": 3, "ask": 0.5},
}
JOBS = {
    "cluster": ("shop", lambda data: runs.cluster(data, 3, target="segment", categories="zone")),
    "cluster-ecm": ("shop", lambda data: runs.cluster(data, 3, method="ecm", ignore="segment")),
    "classify": ("shop", lambda data: runs.classify(data, "segment", risk=0.1)),
    "classify-costs": (
        "shop",
        lambda data: runs.classify(data, "segment", method="eknn", costs=COSTS, per_class=True),
    ),
    "fuse": ("essays", lambda data: runs.fuse(data, ignore="truth")),
    "fuse-truth": ("essays", lambda data: runs.fuse(data, truth="truth")),
    "fuse-rule": ("essays", lambda data: runs.fuse(data, method="rule", ignore="truth")),
}


def shop(n_rows, seed):
    """With every kind of column, and a row that is an outlier whatever the fit."""
    table, days = shoppers(n_rows, seed), np.random.default_rng(seed).integers(700, size=n_rows)
    table["joined"] = (pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")).strftime("%m/%d/%Y")
    table.loc[3, ["age", "spend", "visits"]] = 160, 9000, 70
    return table


def outline(result):
    """The names, order and types of the columns, and the scores. Masses' sets are the fit's own."""
    kinds = {name: cells.dtype.kind for name, cells in result.to_pandas().items()}
    columns = [[name, kind.replace("T", "O")] for name, kind in kinds.items() if name[:2] != "m("]
    return {"columns": columns, "scores": dict(result.scores)}


def record_jobs(folder):
    folder.mkdir()
    tables = {"shop": shop(120, 0), "new_shop": shop(30, 1)}
    tables |= {"essays": graders(80, 0), "new_essays": graders(20, 1)}
    tables["new_shop"].loc[5, "channel"] = "post"
    for name, cells in tables.items():
        write_table(folder / f"{name}.csv", cells)
    for name, (source, job) in JOBS.items():
        (own := folder / name).mkdir()
        # A table with no file is saved beside its script, which then names no path.
        table = replace(read_table(folder / f"{source}.csv"), path="")
        result = job(table)
        predicted = runs.predict(result.model, folder / f"new_{source}.csv")
        outlines = {"fitted": outline(result), "predicted": outline(predicted)}
        (own / "outline.json").write_text(json.dumps(outlines, indent=1))
        runs.write_result(own / "result.csv", table, result)
        runs.write_result(own / "predicted.csv", predicted.table, predicted)
        save_model(own / "model.evmodel", result.model)
        save_project(own / "project.evframe", Project(table=table, runs=[result]))
        runs.write_script(own / "exported.py", table, result)
