"""What a program or a file could rely on in a release still holds."""

import ast
import re
import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evframe import MassArray
from evframe.files import load_model, read_table
from evframe.runs import RunSpec, run, write_result
from tests.release.methods import through_its_class
from tests.release.wrappers import WRAPPERS
from tests.test_public_api import surface

RELEASES = [Path(__file__).parent / version for version in ("0.1.0", "0.2.0")]
METHODS = {path.parent.name: each for each in RELEASES for path in sorted(each.glob("*/run.csv"))}
"""Each method, with the release that brought it."""
# An optimiser that stops at a tolerance ends elsewhere within it on another SciPy or processor.
TOLERANCES = dict.fromkeys(METHODS, 1e-6) | {"dslogit": 1e-3, "eknn": 1e-3, "enn": 1e-2}


def parameters(signature):
    """The positional parameters in order, and every parameter's default; None if it has none."""
    text = re.sub("<.*?>", lambda default: repr(default[0]), signature)
    found = ast.parse(f"def f{text}: ...").body[0].args
    positional = [each.arg for each in (*found.posonlyargs, *found.args)]
    defaults = [None] * (len(positional) - len(found.defaults)) + found.defaults + found.kw_defaults
    names = positional + [each.arg for each in found.kwonlyargs]
    rest = {f"*{each.arg}": "any" for each in (found.vararg, found.kwarg) if each}
    return positional, {
        n: d and ast.unparse(d) for n, d in zip(names, defaults, strict=True)
    } | rest


def takes_every_old_call(old, new):
    (old_order, old_defaults), (new_order, new_defaults) = parameters(old), parameters(new)
    added = new_defaults.keys() - old_defaults.keys()
    return (
        new_order[: len(old_order)] == old_order
        and old_defaults.keys() <= new_defaults.keys()
        and all(default in (None, new_defaults[name]) for name, default in old_defaults.items())
        and all(new_defaults[name] is not None for name in added)
    )


def broken_names(released, present):
    signatures = {line.partition("(")[0]: "".join(line.partition("(")[1:]) for line in present}
    broken = []
    for line in set(released) - set(present):
        name, bracket, rest = line.partition("(")
        if not (bracket and signatures.get(name)) or not takes_every_old_call(
            bracket + rest, signatures[name]
        ):
            broken.append(line)
    return sorted(broken)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_the_public_names_only_grow(release):
    released = (release / "names.txt").read_text("utf-8").splitlines()
    assert broken_names(released, list(surface())) == []


@pytest.mark.parametrize(
    ("later", "breaks"),
    [
        ("f(a, b=1, c=0, *, k=2, more=3)", False),
        ("f(a=0, b=1, *, k=2)", False),
        ("g(a, b=1, *, k=2)", True),
        ("f(a, b=2, *, k=2)", True),
        ("f(a, c=0, b=1, *, k=2)", True),
        ("f(a, *, b=1, k=2)", True),
        ("f(a, b=1)", True),
        ("f(a, b=1, *, k=2, needed)", True),
    ],
)
def test_the_guard_tells_an_addition_from_a_break(later, breaks):
    assert bool(broken_names(["f(a, b=1, *, k=2)"], [later])) == breaks


def assert_same_masses(found, path, tolerance):
    expected = MassArray.from_json(path.read_text())
    assert (found.frame, found.focal_sets) == (expected.frame, expected.focal_sets)
    np.testing.assert_allclose(found.masses, expected.masses, rtol=0, atol=tolerance)


def assert_same_table(found, expected, tolerance):
    pd.testing.assert_frame_equal(pd.read_csv(found), pd.read_csv(expected), rtol=0, atol=tolerance)


def test_all_twelve_methods_on_rows_are_recorded():
    assert len(METHODS) == 12


@pytest.mark.parametrize("name", METHODS)
def test_a_class_gives_its_released_masses(name):
    found = through_its_class(name, read_table(METHODS[name] / "trees.csv"))
    assert_same_masses(found, METHODS[name] / name / "class.json", TOLERANCES[name])


@pytest.mark.parametrize("name", METHODS)
def test_a_run_gives_its_released_table_and_scores(name, tmp_path):
    table = read_table(METHODS[name] / "trees.csv")
    result = run(table, RunSpec(name, target="kind"))
    write_result(tmp_path / "run.csv", table, result)
    assert_same_table(tmp_path / "run.csv", METHODS[name] / name / "run.csv", TOLERANCES[name])
    scores = pd.read_csv(METHODS[name] / name / "scores.csv").iloc[0].to_dict()
    assert result.scores == pytest.approx(scores)


@pytest.mark.parametrize("name", METHODS)
def test_a_released_model_opens_and_gives_its_released_answers(name):
    model, predicted = (
        load_model(METHODS[name] / name / "model.evmodel"),
        METHODS[name] / name / "predicted.json",
    )
    assert model.estimator().n_features_in_ == 3
    assert model.predicts == predicted.exists()
    if model.predicts:
        assert_same_masses(model.predict_mass(METHODS[name] / "new_trees.csv"), predicted, 1e-6)


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_wrapper_gives_its_released_numbers(name):
    expected = pd.read_csv(RELEASES[1] / f"{name}.csv")
    pd.testing.assert_frame_equal(WRAPPERS[name](RELEASES[1]), expected, rtol=0, atol=1e-5)


def test_an_exported_script_gives_its_released_table(tmp_path):
    for name in ("exported.py", "exported_data.evframe"):
        shutil.copy(RELEASES[0] / name, tmp_path)
    runpy.run_path(str(tmp_path / "exported.py"))
    assert_same_table(tmp_path / "exported_result.csv", RELEASES[0] / "exported_expected.csv", 1e-6)
