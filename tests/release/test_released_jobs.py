"""A job's new fit may give better answers, in the released columns. A stored one gives its own."""

import json
import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest

from evframe import runs
from evframe.files import load_model, load_project, save_project
from tests.release.jobs import JOBS, outline

RELEASE = Path(__file__).parent / "0.2.0" / "jobs"
every_job = pytest.mark.parametrize("name", JOBS)


def recorded_outline(name, kind):
    return json.loads((RELEASE / name / "outline.json").read_text())[kind]


def assert_keeps_outline(found, released):
    assert found["columns"][: len(released["columns"])] == released["columns"]
    # The release too gave this score, in this place, only where some row was certain.
    optional = {"error of certain rows"} - {*released["scores"]}
    scores = [name for name in found["scores"] if name not in optional]
    assert scores[: len(released["scores"])] == [*released["scores"]]


def assert_writes_released_table(table, result, released, tmp_path):
    runs.write_result(tmp_path / "found.csv", table, result)
    expected = pd.read_csv(released)
    found = pd.read_csv(tmp_path / "found.csv").iloc[:, : expected.shape[1]]
    pd.testing.assert_frame_equal(found, expected, rtol=0, atol=1e-5)


@every_job
def test_a_new_fit_has_the_released_columns_types_and_scores(name):
    source, job = JOBS[name]
    result = job(RELEASE / f"{source}.csv")
    assert_keeps_outline(outline(result), recorded_outline(name, "fitted"))
    predicted = runs.predict(result.model, RELEASE / f"new_{source}.csv")
    assert_keeps_outline(outline(predicted), recorded_outline(name, "predicted"))


@every_job
def test_a_released_model_gives_its_released_answers(name, tmp_path):
    model = load_model(RELEASE / name / "model.evmodel")
    result = runs.predict(model, RELEASE / f"new_{JOBS[name][0]}.csv")
    assert_writes_released_table(result.table, result, RELEASE / name / "predicted.csv", tmp_path)


@every_job
def test_a_released_project_opens_whole_and_is_saved_again_whole(name, tmp_path):
    save_project(tmp_path / "again.evframe", load_project(RELEASE / name / "project.evframe"))
    for path in (RELEASE / name / "project.evframe", tmp_path / "again.evframe"):
        project = load_project(path)
        (result,) = project.runs
        assert_writes_released_table(project.table, result, RELEASE / name / "result.csv", tmp_path)
        assert result.scores == recorded_outline(name, "fitted")["scores"]


@every_job
def test_a_released_script_runs_and_writes_the_released_columns(name, tmp_path):
    for file in ("exported.py", "exported_data.evframe"):
        shutil.copy(RELEASE / name / file, tmp_path)
    runpy.run_path(str(tmp_path / "exported.py"))
    found, released = map(
        pd.read_csv, (tmp_path / "exported_result.csv", RELEASE / name / "result.csv")
    )
    names = [column for column, _ in recorded_outline(name, "fitted")["columns"]]
    assert found.columns[: len(names)].tolist() == names
    assert (found["label"] == released["label"]).mean() > 0.9
