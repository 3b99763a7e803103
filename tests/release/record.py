"""Records a release, for later code to be held to: `python -m tests.release.record FOLDER`.

Run it on the released commit alone. These are the only expected values that come from our own code.
"""

import shutil
import sys
from pathlib import Path

import numpy as np

from evframe.files import as_table, read_table, save_model, write_table
from evframe.plugin import discover
from evframe.runs import RunSpec, run, write_result, write_script
from tests.support import ROOT

FEATURES = ["length", "width", "weight"]


def three_groups(seed, n_rows):
    rng, groups = np.random.default_rng(seed), np.arange(n_rows) % 3
    X = (rng.normal(size=(n_rows, 3)) + 3.5 * np.eye(3)[groups]) * [1, 2, 3] + [0, 10, 100]
    kinds = np.array(["ash", "elm", "oak"])[groups]
    return {**dict(zip(FEATURES, X.round(6).T, strict=True)), "kind": kinds}


def through_its_class(name, table):
    """The masses at the class's own defaults, with a seed where it takes one."""
    algorithm, X = discover().algorithm(name), table.numbers(FEATURES)
    estimator = algorithm.load()()
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    if algorithm.task == "clustering":
        return estimator.fit(X).partition_
    return estimator.fit(X, table["kind"].text.astype(str)).predict_mass(X)


def record(folder):
    shutil.copy(ROOT / "tests" / "public_api.txt", folder / "names.txt")
    write_table(folder / "trees.csv", three_groups(0, 60))
    write_table(folder / "new_trees.csv", three_groups(1, 12))
    table = read_table(folder / "trees.csv")
    for name in discover().algorithms:
        (own := folder / name).mkdir()
        (own / "class.json").write_text(through_its_class(name, table).to_json())
        result = run(table, RunSpec(name, target="kind"))
        write_result(own / "run.csv", table, result)
        write_table(own / "scores.csv", {key: [value] for key, value in result.scores.items()})
        save_model(own / "model.evmodel", result.model)
        if result.model.predicts:
            masses = result.model.predict_mass(folder / "new_trees.csv")
            (own / "predicted.json").write_text(masses.to_json())
    # A table with no file is saved beside its script, which then names no path.
    table = as_table(three_groups(0, 60))
    result = run(table, RunSpec("ecm", {"alpha": 2}, target="kind"))
    write_script(folder / "exported.py", table, result)
    write_result(folder / "exported_expected.csv", table, result)


if __name__ == "__main__":
    record(Path(sys.argv[1]))
