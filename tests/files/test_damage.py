"""A file whose container is sound, but whose contents are not, is called damaged as it loads."""

import io
import json
import re
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evframe import InputError, runs
from evframe.files import load_model, load_project, read_table, save_model

RELEASES = Path(__file__).parents[1] / "release"
JOBS = RELEASES / "0.2.0" / "jobs"
ALL_JOBS = sorted(path.parent.name for path in JOBS.glob("*/model.evmodel"))
NAMES = {"labels", "categories", "pooled", "missing_codes", "ignore"}
STILL_VALID = re.compile(
    # Samples whose length nothing else records.
    r"(promise.probabilities|novelty.rows|yardstick_.landmarks): cut row"
    # What a plugin gives for each row, which is only shown.
    r"|_verdicts.outlier_score: infinite|extras.\w+: (NaN|infinite|text|too)"
)
"""Changes that leave a file which evframe could have written."""


class Archive:
    """A file's JSON and arrays, read without evframe."""

    def __init__(self, path):
        with zipfile.ZipFile(path) as file:
            self.entries = {name: file.read(name) for name in file.namelist()}
        self.content = json.loads(self.entries["content.json"])

    def array(self, place):
        return np.load(io.BytesIO(self.entries[f"arrays/{place}.npy"]))

    def leaves(self, holder=None, path=()):
        """Each array and number: its name, and the list or dictionary and key that hold it."""
        holder = self.content if holder is None else holder
        for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
            here = (*path, key) if isinstance(key, str) and key[0] != "$" else path
            is_leaf = isinstance(value, dict) and value.keys() & {"$array", "$float"}
            if is_leaf or isinstance(value, int | float):
                yield ".".join(here), holder, key
            elif isinstance(value, dict | list) and key != "$objects":
                yield from self.leaves(value, here)

    def write(self, path, holder, key, value):
        """A copy with one value replaced."""
        entries, old = dict(self.entries), holder[key]
        if isinstance(value, np.ndarray):
            np.save(data := io.BytesIO(), value)
            entries["arrays/9999.npy"], value = data.getvalue(), {"$array": 9999}
        holder[key] = value
        entries["content.json"], holder[key] = json.dumps(self.content), old
        with zipfile.ZipFile(path, "w") as file:
            for name, data in entries.items():
                file.writestr(name, data)


def damages(archive, value, rng):
    if not (isinstance(value, dict) and "$array" in value):
        yield from {"NaN": {"$float": "nan"}, "text": "x", "a list": [1, 2]}.items()
        return
    array = archive.array(value["$array"])
    yield from {"a number": 0.5, "another axis": array[..., None]}.items()
    if not array.size:
        return
    yield "cut row", array[:-1]
    if array.ndim > 1:
        yield "cut column", array[..., :-1]
    if array.dtype.kind not in "iuf":
        return
    yield "text", array.astype(str)
    cells = {"NaN": np.nan, "infinite": np.inf}
    if array.dtype.kind != "f":
        cells = {"NaN": np.nan, "too high": 10**9, "too low": -(10**9)}
    for name, cell in cells.items():
        changed = array.astype(array.dtype if array.dtype.kind == "f" else type(cell))
        changed.flat[rng.integers(array.size)] = cell
        yield name, changed


def assert_refused_or_harmless(path, tmp_path, load, answers, share=1.0):
    """For this share of all the damages, one at a time."""
    archive, rng = Archive(path), np.random.default_rng(0)
    expected, copy, faults, n_refused = answers(load(path)), tmp_path / path.name, [], 0
    for name, holder, key in archive.leaves():
        if NAMES & {name.rpartition(".")[2]} and not isinstance(holder[key], dict):
            continue  # any value can be a label
        if name.startswith("runs.model.state"):
            continue  # its plugin checks it, when it is used
        for how, value in damages(archive, holder[key], rng):
            if rng.random() > share or STILL_VALID.search(f"{name}: {how}"):
                continue
            archive.write(copy, holder, key, value)
            try:
                loaded = load(copy)
            except InputError as error:
                if not str(error).startswith(f"{path.name} is damaged"):
                    faults.append(f"{name}: {how}: {error}")
                n_refused += 1
                continue
            try:
                pd.testing.assert_frame_equal(answers(loaded), expected, check_exact=True)
            except Exception as error:
                faults.append(f"{name}: {how}: {error!r:.70}")
    assert n_refused
    assert faults == []


def predictions(path):
    table = read_table(path)

    def answers(model):
        result = runs.predict(model, table)
        return pd.DataFrame(runs.result_columns(table, result))

    return answers


def sweeps(quick, share, slow):
    return pytest.mark.parametrize(
        ("job", "share"),
        [(job, share) for job in quick]
        + [pytest.param(job, 1.0, marks=pytest.mark.slow) for job in slow],
    )


@sweeps(["cluster", "classify", "fuse-truth"], 0.2, ALL_JOBS)
def test_damage_to_a_jobs_model_is_refused_or_harmless(job, share, tmp_path):
    answers = predictions(JOBS / ("new_essays.csv" if "fuse" in job else "new_shop.csv"))
    assert_refused_or_harmless(JOBS / job / "model.evmodel", tmp_path, load_model, answers, share)


@pytest.mark.slow
@pytest.mark.parametrize(
    "path", sorted(RELEASES.glob("*/*/model.evmodel")), ids=lambda path: path.parent.name
)
def test_damage_to_a_methods_model_is_refused_or_harmless(path, tmp_path):
    answers = predictions(path.parents[1] / "new_trees.csv")
    assert_refused_or_harmless(path, tmp_path, load_model, answers)


@sweeps(["fuse-truth"], 0.1, ["cluster-ecm", "classify-costs", "fuse"])
def test_damage_to_a_projects_run_is_refused_or_harmless(job, share, tmp_path):
    table = load_project(JOBS / job / "project.evframe").table

    def answers(project):
        return pd.DataFrame(runs.result_columns(table, project.runs[0]))

    assert_refused_or_harmless(
        JOBS / job / "project.evframe", tmp_path, load_project, answers, share
    )


@pytest.mark.slow
def test_damage_to_a_new_fit_is_refused_or_harmless(tmp_path):
    """It has the records that no release has yet, and a network with layers."""
    table = pd.read_csv(JOBS / "shop.csv")
    result = runs.classify(table, "segment", method="dslogit", parameters={"hidden_layers": [3]})
    (tmp_path / "whole").mkdir()
    save_model(path := tmp_path / "whole" / "model.evmodel", result.model)
    assert_refused_or_harmless(path, tmp_path, load_model, predictions(JOBS / "new_shop.csv"))


@pytest.mark.slow
@pytest.mark.parametrize("run", [0, 1])
def test_damage_to_a_model_of_words_is_refused_or_harmless(run, tmp_path):
    project = load_project(Path(__file__).parent / "format_3" / "words" / "tickets.evframe")
    (whole := tmp_path / "whole").mkdir()
    save_model(path := whole / "model.evmodel", project.runs[run].model)
    project.table.to_pandas()[:20].to_csv(whole / "new.csv", index=False)
    assert_refused_or_harmless(path, tmp_path, load_model, predictions(whole / "new.csv"), 0.4)


def test_the_message_says_which_file_and_where(tmp_path):
    model = load_model(JOBS / "classify-costs" / "model.evmodel")
    correction = replace(model._judge.correction, power=np.nan)
    save_model(tmp_path / "a", replace(model, _judge=replace(model._judge, correction=correction)))
    with pytest.raises(InputError, match=r"^a is damaged.*correction\.power is not valid\.$"):
        load_model(tmp_path / "a")
    save_model(tmp_path / "b", replace(model, state={**model.state, "gamma_": np.ones(2)}))
    with pytest.raises(InputError, match=r"^b is damaged: its state\.gamma_ is not valid\.$"):
        load_model(tmp_path / "b")


def test_a_released_coding_that_overflowed_still_opens(tmp_path):
    model = load_model(JOBS / "cluster" / "model.evmodel")
    first, *others = model._preparation.codings
    overflowed = replace(first, limits=(-np.inf, np.nan), knee=np.inf, center=np.nan, scale=np.nan)
    preparation = replace(model._preparation, codings=[overflowed, *others])
    save_model(tmp_path / "model", replace(model, _preparation=preparation))
    assert load_model(tmp_path / "model")._preparation.codings[0].knee == np.inf


def test_the_state_of_a_projects_model_is_checked_when_it_is_used():
    model = load_project(JOBS / "cluster-ecm" / "project.evframe").runs[0].model
    damaged = replace(model, state={**model.state, "cluster_centers_": np.full((3, 8), np.nan)})
    with pytest.raises(InputError, match=r"The model is damaged: its state\.cluster_centers_"):
        damaged.predict_mass(JOBS / "new_shop.csv")


def test_a_project_is_checked_with_no_plugin_and_no_scikit_learn():
    code = (
        "import sys; from evframe.files import load_project; load_project(sys.argv[1]); "
        "print([name for name in sys.modules if name.startswith(('sklearn', 'numba', 'evframe_'))])"
    )
    command = [sys.executable, "-c", code, JOBS / "classify" / "project.evframe"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "[]\n"
