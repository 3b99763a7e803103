"""The samples were written by the release that introduced format 2. Never replace them."""

import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from evframe import runs
from evframe.files import Project, as_table, load_model, load_project, save_model, save_project
from evframe.runs import JobResult, RunSpec
from tests.tables import shoppers

SAMPLES = Path(__file__).parent / "format_2"


def assert_as_recorded(result, kind):
    recorded = pd.read_csv(SAMPLES / "results.csv", keep_default_na=False)
    expected = recorded[(recorded["algorithm"] == result.algorithm) & (recorded["kind"] == kind)]
    found = result.to_pandas()
    for name in ("label", "status", "could_be"):
        assert found[name].tolist() == expected[name].tolist()
    assert found["confidence"].tolist() == approx(expected["confidence"].tolist(), abs=1e-5)


def format_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("evframe.json"))["format"]


@pytest.mark.parametrize(("name", "n_runs"), [("shop.evframe", 3), ("graders.evframe", 2)])
def test_a_project_opens_whole_and_is_saved_again_whole(tmp_path, name, n_runs):
    save_project(tmp_path / name, load_project(SAMPLES / name))
    for project in map(load_project, (SAMPLES / name, tmp_path / name)):
        assert len(project.runs) == n_runs
        for result in project.runs:
            assert_as_recorded(JobResult._of(result, project.table), "stored")
            assert_as_recorded(runs.predict(result.model, project.table), "predicted")


def test_a_model_keeps_its_preparation_and_its_promise():
    model, table = (
        load_model(SAMPLES / "pool.evmodel"),
        load_project(SAMPLES / "shop.evframe").table,
    )
    result = runs.predict(model, table)
    assert_as_recorded(result, "predicted")
    assert (result.promise, result.spec.risk) == ("measured", 0.1)


def test_format_2_is_written_only_where_it_is_needed(tmp_path):
    table = as_table(shoppers(60))
    plain = runs.run(table, RunSpec("ecm", missing="drop"))
    for result, expected in ((plain, 1), (runs.cluster(table, 2, method="ecm"), 2)):
        save_model(tmp_path / "m", result.model)
        save_project(tmp_path / "p", Project(table=table, runs=[result]))
        assert (format_of(tmp_path / "m"), format_of(tmp_path / "p")) == (expected, expected)
