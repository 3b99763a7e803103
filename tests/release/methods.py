"""What is recorded of each method at its defaults."""

import numpy as np

from evframe.files import read_table, save_model, write_table
from evframe.plugin import discover
from evframe.runs import RunSpec, run, write_result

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


def record_methods(folder, names):
    write_table(folder / "trees.csv", three_groups(0, 60))
    write_table(folder / "new_trees.csv", three_groups(1, 12))
    table = read_table(folder / "trees.csv")
    for name in names:
        (own := folder / name).mkdir()
        (own / "class.json").write_text(through_its_class(name, table).to_json())
        result = run(table, RunSpec(name, target="kind"))
        write_result(own / "run.csv", table, result)
        write_table(own / "scores.csv", {key: [value] for key, value in result.scores.items()})
        save_model(own / "model.evmodel", result.model)
        if result.model.predicts:
            masses = result.model.predict_mass(folder / "new_trees.csv")
            (own / "predicted.json").write_text(masses.to_json())
