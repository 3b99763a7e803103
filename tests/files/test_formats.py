"""The samples were written by the commits that introduced their records. Never replace them."""

import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from evframe import InputError, runs
from evframe.files import (
    Project,
    as_table,
    load_model,
    load_project,
    parse_table,
    save_model,
    save_project,
)
from evframe.runs import JobResult, RunSpec
from tests.tables import shoppers

FORMAT_2, FORMAT_3 = (Path(__file__).parent / f"format_{number}" for number in (2, 3))


def assert_as_recorded(result, kind, folder):
    recorded = pd.read_csv(folder / "results.csv", keep_default_na=False)
    expected = recorded[(recorded["algorithm"] == result.algorithm) & (recorded["kind"] == kind)]
    found = result.to_pandas()
    for name in ("label", "status", "could_be"):
        assert found[name].tolist() == expected[name].tolist()
    assert found["confidence"].tolist() == approx(expected["confidence"].tolist(), abs=1e-5)


def format_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("evframe.json"))["format"]


@pytest.mark.parametrize(
    ("sample", "n_runs"),
    [
        (FORMAT_2 / "shop.evframe", 3),
        (FORMAT_2 / "graders.evframe", 2),
        (FORMAT_3 / "shop.evframe", 2),
        (FORMAT_3 / "tied" / "visits.evframe", 2),
        (FORMAT_3 / "words" / "tickets.evframe", 2),
    ],
)
def test_a_project_opens_whole_and_is_saved_again_whole(tmp_path, sample, n_runs):
    save_project(tmp_path / "again", load_project(sample))
    assert format_of(tmp_path / "again") == format_of(sample)
    for project in map(load_project, (sample, tmp_path / "again")):
        assert len(project.runs) == n_runs
        for result in project.runs:
            assert_as_recorded(JobResult._of(result, project.table), "stored", sample.parent)
            predicted = runs.predict(result.model, project.table)
            assert_as_recorded(predicted, "predicted", sample.parent)


@pytest.mark.parametrize("sample", [FORMAT_2 / "pool.evmodel", FORMAT_3 / "dslogit.evmodel"])
def test_a_model_keeps_its_preparation_and_its_promise(sample):
    result = runs.predict(load_model(sample), load_project(sample.parent / "shop.evframe").table)
    assert_as_recorded(result, "predicted", sample.parent)
    assert (result.promise, result.spec.risk) == ("measured", 0.1)


def test_amounts_ranges_decisions_and_a_scored_file_open_whole():
    project = load_project(FORMAT_3 / "amounts" / "houses.evframe")
    recorded, found = pd.read_csv(FORMAT_3 / "amounts" / "results.csv"), {}
    for k, result in enumerate(project.runs):
        found[f"{k} stored"] = JobResult._of(result, project.table).to_pandas()
        if result.model:
            found[f"{k} predicted"] = runs.predict(result.model, project.table).to_pandas()
    for title, values in recorded.items():
        run, _, column = title.rpartition(" ")
        assert found[run][column].tolist() == approx(values.tolist(), rel=1e-4, abs=1e-6)
    assert project.decisions == {"price": {3: "250,5"}}
    assert found["2 stored"]["reasons"].str.contains("size = ").any()
    assert project.runs[2]._applied.algorithm == "ennreg"


def test_a_stored_model_keeps_its_watch_and_knows_the_rows_that_it_learnt():
    project = load_project(FORMAT_3 / "tied" / "visits.evframe")
    by_time, guaranteed = (result.model for result in project.runs)
    stuck = project.table.to_pandas().assign(x0=1)
    assert "'x0' is stuck at 1" in runs.predict(by_time, stuck).objections[0]
    assert "90% assurance" in runs.Findings(project.table, project.runs[1]).promise()
    with pytest.raises(InputError, match="the model learnt"):
        runs.recalibrate(guaranteed, project.table, "outcome")


def test_a_later_format_is_written_only_where_it_is_needed(tmp_path):
    table = as_table(shoppers(60))
    plain = runs.run(table, RunSpec("ecm", missing="drop"))
    coded = runs.run(table, RunSpec("ecm", missing="drop", missing_codes={"visits": ["3"]}))
    for result, expected in ((plain, 1), (coded, 2), (runs.cluster(table, 2, method="ecm"), 3)):
        save_model(tmp_path / "m", result.model)
        save_project(tmp_path / "p", Project(table=table, runs=[result]))
        assert (format_of(tmp_path / "m"), format_of(tmp_path / "p")) == (expected, expected)


def test_a_bare_methods_predictions_are_saved_in_format_1(tmp_path):
    table = as_table(shoppers(60))
    model = runs.run(table, RunSpec("ecm", missing="drop")).model
    save_project(
        tmp_path / "p", Project(table=table, runs=[runs.predict(model, table, missing="drop")])
    )
    assert format_of(tmp_path / "p") == 1


def test_a_large_files_codes_keep_their_spelling_in_a_project(tmp_path, monkeypatch):
    monkeypatch.setattr("evframe.tables._delimited.LARGE_BYTES", 0)
    table = parse_table("x,version\n" + "".join(f"{k}.5,1.1{'0' * (k % 2)}\n" for k in range(20)))
    result = runs.cluster(table, 2, method="ecm", categories="version")
    save_project(tmp_path / "p", Project(table=table, runs=[result]))
    assert load_project(tmp_path / "p").table["version"].text[:2].tolist() == ["1.1", "1.10"]
