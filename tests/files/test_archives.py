import io
import json
import os
import pickle
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evframe import InputError, TooLargeError
from evframe.files import Model, load_model, load_project, save_model, save_project
from evframe.plugin import Registry
from evframe.runs import result_columns, write_report
from evframe_ecm import ECM
from evframe_eknn import EKNN

SAMPLES = Path(__file__).parent / "format_1"


def rewritten(tmp_path, name, changes):
    with zipfile.ZipFile(SAMPLES / name) as old, zipfile.ZipFile(tmp_path / name, "w") as new:
        for entry in old.namelist():
            new.writestr(entry, changes.get(entry, lambda data: data)(old.read(entry)))
    return tmp_path / name


def test_format_1_project_opens_whole(tmp_path):
    """The samples were written by the release that introduced format 1. Never replace them."""
    project = load_project(SAMPLES / "plants.evframe")
    assert project.table["plant"].text[:3].tolist() == ["007", "7", "=1+1"]
    assert project.table.numbers(["height", "width"])[0].tolist() == [1.5, 2.25]
    assert project.row_labels == {0: ("Tree/Bush",), 5: ("Iris setosa", "Tree/Bush")}
    assert project.inputs == {"must_link": [(0, 1)]}
    assert project.sources.mass_functions()["lidar"][{"tree", "obstacle"}] == 0.9
    assert len(project.runs) == 10
    for result in project.runs:
        exported = pd.read_csv(SAMPLES / "results.csv", dtype={"label": str}).query(
            f"algorithm == '{result.algorithm}'"
        )
        columns = result_columns(project.table, result)
        assert columns["label"].tolist() == exported["label"].tolist()
        assert columns["status"].tolist() == exported["status"].tolist()
        predicted = result.model.predict_mass(project.table)
        np.testing.assert_allclose(predicted.contour()[:, 0], exported["first_pl"], atol=1e-6)
    save_project(tmp_path / "again.evframe", project)
    again = load_project(tmp_path / "again.evframe")
    assert [run.masses for run in again.runs] == [run.masses for run in project.runs]


def test_format_1_model_opens():
    model, project = (
        load_model(SAMPLES / "plants.evmodel"),
        load_project(SAMPLES / "plants.evframe"),
    )
    assert (model.algorithm, tuple(model.features)) == ("ecm", ("height", "width"))
    np.testing.assert_allclose(
        model.predict_mass(project.table).masses, project.runs[0].masses.masses, atol=1e-12
    )


def test_a_run_outlives_its_plugin(tmp_path):
    project = load_project(SAMPLES / "plants.evframe")
    orphan = replace(project.runs[0], spec=replace(project.runs[0].spec, algorithm="gone"))
    save_project(tmp_path / "p.evframe", replace(project, runs=[orphan]))
    (reopened,) = load_project(tmp_path / "p.evframe").runs
    write_report(tmp_path / "report.html", project.table, reopened)
    assert "gone" in (tmp_path / "report.html").read_text()
    with pytest.raises(InputError, match="Unknown algorithm 'ecm'"):
        reopened.model.estimator(Registry())


def test_a_newer_format_is_refused(tmp_path):
    header = {"evframe.json": lambda _: json.dumps({"kind": "model", "format": 4, "by": "9.0"})}
    with pytest.raises(InputError, match=r"format 4, written by evframe 9\.0.*up to format 3"):
        load_model(rewritten(tmp_path, "plants.evmodel", header))
    with pytest.raises(InputError, match="state version 2"):
        replace(load_model(SAMPLES / "plants.evmodel"), state_version=2).estimator()
    with pytest.raises(InputError, match="an evframe model, not a project"):
        load_project(SAMPLES / "plants.evmodel")


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_nothing_in_a_file_is_unpickled(tmp_path):
    # As long as its header says that it is, so that only the refusal to unpickle stops it.
    payload = pickle.dumps(MakesAFolder(sign := tmp_path / "unpickled")).ljust(8 * 200, b".")
    entry = io.BytesIO()
    header = {"descr": "|O", "fortran_order": False, "shape": (200,)}
    np.lib.format.write_array_header_1_0(entry, header)
    data = entry.getvalue() + payload
    with pytest.raises(InputError, match=r"damaged.*allow_pickle"):
        load_model(rewritten(tmp_path, "plants.evmodel", {"arrays/0.npy": lambda _: data}))
    assert not sign.exists()
    np.lib.format.read_array(io.BytesIO(data), allow_pickle=True)
    assert sign.exists()


def test_a_file_cannot_name_code(tmp_path):
    renamed = {"content.json": lambda data: data.replace(b'"ecm"', b'"collections:Counter"')}
    with pytest.raises(InputError, match="Unknown algorithm"):
        load_model(rewritten(tmp_path, "plants.evmodel", renamed)).estimator()


def test_an_archive_that_unpacks_too_large(monkeypatch):
    monkeypatch.setattr("evframe.archive._container.MAX_JSON_BYTES", 100)
    with pytest.raises(TooLargeError, match="limit is 100 bytes"):
        load_model(SAMPLES / "plants.evmodel")


@settings(max_examples=200)
@given(st.integers(0, 10**6), st.integers(0, 255))
def test_damage_is_reported_or_harmless(tmp_path_factory, place, flip):
    data, path = (
        bytearray((SAMPLES / "plants.evmodel").read_bytes()),
        tmp_path_factory.getbasetemp() / "damaged",
    )
    place %= len(data)
    if flip < 64:
        del data[place:]
    else:
        data[place] ^= flip
    path.write_bytes(data)
    try:
        damaged = load_model(path)
    except InputError:
        return
    whole = load_model(SAMPLES / "plants.evmodel")
    assert damaged.state["partition_"] == whole.state["partition_"]
    assert damaged.state["cluster_centers_"].tolist() == whole.state["cluster_centers_"].tolist()
    assert damaged.scaling.scale.tolist() == whole.scaling.scale.tolist()


@given(st.floats(0, 1, exclude_max=True))
def test_a_truncated_project_is_refused(tmp_path_factory, share):
    data, path = (SAMPLES / "plants.evframe").read_bytes(), tmp_path_factory.getbasetemp() / "cut"
    path.write_bytes(data[: int(share * len(data))])
    with pytest.raises(InputError, match=r"damaged|empty"):
        load_project(path)


def test_an_estimator_fitted_in_a_script(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["b", "a"])
    fitted = ECM(2, random_state=np.random.RandomState(0)).fit(frame)
    save_model(tmp_path / "model", fitted)
    assert load_model(tmp_path / "model").predict_mass(frame[["a", "b"]]) == fitted.predict_mass(
        frame
    )


def test_what_cannot_be_stored_is_refused_by_name():
    fitted = EKNN(2, metric=lambda a, b: abs(a - b).sum()).fit([[0], [1], [5], [6]], list("aabb"))
    with pytest.raises(InputError, match="metric cannot be saved: it holds a function"):
        Model.from_estimator(fitted)
    with pytest.raises(InputError, match="not fitted"):
        Model.from_estimator(ECM())
