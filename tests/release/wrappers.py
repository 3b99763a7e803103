"""What is recorded of the classes that lend a job's steps to scikit-learn, at their defaults."""

import pandas as pd
from sklearn.naive_bayes import GaussianNB

from evframe.learning import CalibratedClassifier
from evframe.runs import Preparer
from tests.release.methods import FEATURES


def prepared(folder):
    """Of free text, times and lists, with a target that the hour decides."""
    table = pd.read_csv(folder / "tickets.csv")
    preparer = Preparer().fit(table, pd.to_datetime(table["opened"]).dt.hour < 8)
    return pd.DataFrame(preparer.transform(table), columns=preparer.get_feature_names_out())


def calibrated(folder):
    """Of new rows, and of rows midway between two of them, which no held-out row is as hard as."""
    old, new = (pd.read_csv(folder / name) for name in ("trees.csv", "new_trees.csv"))
    model = CalibratedClassifier(GaussianNB()).fit(old[FEATURES], old["kind"])
    rows = pd.concat([new[FEATURES], new[FEATURES].rolling(2).mean().dropna()])
    return pd.DataFrame(model.predict_proba(rows), columns=model.classes_)


WRAPPERS = {"prepared": prepared, "calibrated": calibrated}


def record_wrappers(folder, tickets):
    tickets.to_csv(folder / "tickets.csv", index=False)
    for name, found in WRAPPERS.items():
        found(folder).to_csv(folder / f"{name}.csv", index=False, float_format="%.8g")
