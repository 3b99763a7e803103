"""The architecture page's recipes, followed: a new kind of column, and a new task."""

from dataclasses import dataclass, fields
from typing import ClassVar, Literal

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from evframe import runs
from evframe.archive._records import records
from evframe.cli._jobs import job_command
from evframe.disk._codec import Record
from evframe.files import Project, load_model, load_project, save_model, save_project
from evframe.learning import CalibratedClassifier
from evframe.plugin import Registry, _declarations
from evframe.prepare._features import Feature
from evframe.prepare.codings import CODINGS
from evframe.prepare.codings._coding import Coding
from evframe.tasks import TASKS, _options
from evframe.tasks._row_task import RowTask, Solution
from tests.sample_plugins import Plain, SplitterSpy, plugin_of
from tests.tables import graders, shoppers

BEARINGS = {"N": 0, "E": 90, "S": 180, "W": 270}


@dataclass(frozen=True, eq=False, kw_only=True)
class BearingCoding(Coding):
    kinds = ("bearing",)
    record: ClassVar = Record("bearing_coding", {"name": str})

    @classmethod
    def guess(cls, table, column, declared, missing_codes):
        return cls(name=column.name).read(table) if {*column.text} <= {*BEARINGS} else None

    @classmethod
    def fit(cls, feature, scale):
        return cls(name=feature.name)

    def read(self, table):
        degrees = [BEARINGS.get(cell, np.nan) for cell in table[self.name].text]
        return Feature(self.name, "bearing", np.array(degrees, dtype=float))

    def names(self, form):
        return [f"{self.name}: north", f"{self.name}: east"]

    def matrix(self, feature, keeps_blanks):
        angles = np.radians(feature.values)
        return np.nan_to_num(np.column_stack([np.cos(angles), np.sin(angles)]))

    def undo(self, points, form):
        return np.degrees(np.arctan2(points[:, 1], points[:, 0])) % 360


@pytest.fixture
def bearings():
    CODINGS.insert(0, BearingCoding)
    yield
    CODINGS.remove(BearingCoding)


def test_a_new_kind_of_column_is_fitted_described_saved_and_read_again(bearings, tmp_path):
    wind = np.random.default_rng(0).choice([*BEARINGS], 200)
    table = {"wind": wind, "weather": np.where(np.isin(wind, ["N", "E"]), "cold", "mild")}
    prepared = runs.Preparer(expand=True).fit({"wind": wind}).transform({"wind": ["E", "S"]})
    assert prepared == pytest.approx(np.array([[0, 1], [-1, 0]]))

    result = runs.classify(table, "weather", method="dslogit")
    runs.write_report(tmp_path / "report.html", result.table, result)
    assert "wind" in (tmp_path / "report.html").read_text("utf-8")
    save_model(tmp_path / "model", result.model)
    answers = runs.predict(load_model(tmp_path / "model"), {"wind": ["W", "E"]}).to_pandas()
    assert answers["label"].tolist() == ["mild", "cold"]


class Halve(RowTask):
    name, command, purpose, help = "halving", "halve", "Halve the rows", "Cut a table in two."
    noun, nouns, label_title, ambiguity_advice = "half", "halves", "Half", "cut elsewhere."
    options = (*_options.METHOD_AND_RISK, *_options.ROLES)
    sections = ("groups",)

    def fit(self, problem, registry):
        fitted = problem.fit(problem.training_rows)
        return Solution(problem, fitted, fitted.pipeline.answer(problem.features))

    def scores(self, classes, result):
        return {"share in the first half": float((result.labels == 0).mean())}, []


def test_a_new_task_gets_its_command_table_and_report(monkeypatch, tmp_path):
    monkeypatch.setitem(TASKS, "halving", Halve())
    monkeypatch.setattr(_declarations, "TaskName", Literal["halving"])
    registry = Registry({"mine": plugin_of(Plain, task="halving")})
    monkeypatch.setattr("evframe.plugin._discovery._installed", lambda *_: registry)
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"size": [1.5, 2.5, 8.5, 9.5]}).to_csv("sizes.csv", index=False)

    (app := typer.Typer()).command()(job_command(TASKS["halving"]))
    ended = CliRunner().invoke(
        app, "sizes.csv --out out.csv --report r.html", catch_exceptions=False
    )
    assert "share in the first half" in ended.output
    assert pd.read_csv("out.csv")["label"].tolist() == [0, 0, 1, 1]
    assert "share in the first half" in (tmp_path / "r.html").read_text("utf-8")


def test_a_method_is_handed_the_splitter_of_its_job():
    registry, frame = Registry({"spy": plugin_of(SplitterSpy, task="classification")}), shoppers(60)
    SplitterSpy.given.clear()
    runs.classify(frame, "segment", folds=3, seed=7, registry=registry)
    assert [(each.n_folds, each.seed) for each in SplitterSpy.given] == [(3, 7)] * 4
    SplitterSpy.given.clear()
    CalibratedClassifier(SplitterSpy(), risk=0.3, cv=2, random_state=1).fit(
        frame[["age"]], frame["segment"]
    )
    assert [(each.n_folds, each.seed) for each in SplitterSpy.given] == [(2, 1)] * 3


def test_every_field_of_a_stored_class_is_in_its_record():
    unstored = {
        (kind.__name__, each.name)
        for kind, record in records().items()
        if not issubclass(kind, tuple)
        for each in fields(kind)
        if each.name not in {record.attributes.get(name, name) for name in record.fields}
    }
    assert unstored == {("RunResult", "_reliabilities")}  # restored from the table of sources


def test_a_reopened_fusion_knows_its_reliabilities(tmp_path):
    result = runs.fuse(graders().drop(columns="truth"))
    save_project(tmp_path / "project", Project(table=result.table, runs=(result,)))
    (reopened,) = load_project(tmp_path / "project").runs
    assert min(reopened._reliabilities, key=reopened._reliabilities.get) == "careless"
    assert reopened._reliabilities == pytest.approx(result._reliabilities)
