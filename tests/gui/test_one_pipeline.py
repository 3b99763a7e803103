"""Every way to ask a model gives the same answers, since each goes through ``Pipeline``."""

import numpy as np
import pandas as pd
import pytest
from distributed import Client
from sklearn.base import clone

from evframe import runs
from evframe.files import load_model, save_model
from evframe.learning import CalibratedClassifier
from evframe.runs._parts import predict_parts
from tests.gui.user import DISCARD
from tests.tables import shoppers

ANSWERS = ["label", "status", "confidence", "outlier_score"]


@pytest.fixture
def known(tmp_path):
    """With blanks, categories and a wild cell, since those are where the ways could part."""
    frame = shoppers().drop(columns="customer")
    frame.loc[7, "age"] = 9999
    frame.to_csv(tmp_path / "known.csv", index=False)
    return frame


@pytest.fixture
def new(tmp_path):
    frame = shoppers(60, seed=1).drop(columns=["customer", "segment"])
    frame.loc[0, "age"], frame.loc[1, "channel"] = 5000, "post"
    frame.loc[2, ["age", "spend", "channel"]] = None
    frame.to_csv(tmp_path / "new.csv", index=False)
    return frame


def assert_same(found, expected):
    assert {*expected["status"]} == {"certain", "ambiguous", "outlier"}
    found, expected = (each[ANSWERS].reset_index(drop=True) for each in (found, expected))
    pd.testing.assert_frame_equal(
        found.astype(expected.dtypes), expected, rtol=1e-6, check_categorical=False
    )


@pytest.mark.parametrize("method", ["eknn", "pool"])
def test_the_fit_a_saved_model_and_the_classifier_agree(method, known, new, tmp_path):
    fitted = runs.classify(pd.concat([known, new]), "segment", method=method)
    expected = fitted.to_pandas()[len(known) :]

    save_model(tmp_path / "model", fitted.model)
    assert_same(runs.predict(load_model(tmp_path / "model"), new).to_pandas(), expected)

    classifier = CalibratedClassifier(clone(fitted.model.estimator()), prepare=True)
    classifier.fit(known.drop(columns="segment"), known["segment"])
    answers = {
        "label": classifier.predict(new),
        "status": classifier.predict_status(new),
        "confidence": classifier.predict_proba(new).max(axis=1),
        "outlier_score": classifier.outlier_score(new),
    }
    assert_same(pd.DataFrame(answers), expected)
    assert np.array_equal(classifier.held_out_status(), fitted.status()[: len(known)])


def test_dask_and_the_app_agree_with_the_fit(user, known, new, tmp_path):
    fitted = runs.classify(pd.concat([known, new]), "segment", method="eknn")
    expected = fitted.to_pandas()[len(known) :]

    (parts := tmp_path / "parts").mkdir()
    new[:25].to_csv(parts / "0.csv", index=False)
    new[25:].to_csv(parts / "1.csv", index=False)
    with Client(processes=False, dashboard_address=None) as client:
        predict_parts(client, fitted.model, parts, {}, tmp_path / "out")
    assert_same(pd.concat(map(pd.read_csv, sorted((tmp_path / "out").iterdir()))), expected)

    user.answer(tmp_path / "known.csv")
    user.click(user.window.welcome.purposes["classification"])
    user.choose(user.bench.purpose.questions["target"], "segment")
    user.run("Evidential nearest")
    user.menu("Score Another File", tmp_path / "new.csv", DISCARD)
    user.menu("Result Table", tmp_path / "answers.csv")
    assert_same(pd.read_csv(tmp_path / "answers.csv"), expected)


def test_dask_watches_all_the_parts_together(known, tmp_path):
    """No part alone has rows enough to show the change, or the errors."""
    model = runs.classify(known, "segment", method="dslogit").model
    changed = shoppers(60, seed=2).assign(visits=9, segment="retired")
    (parts := tmp_path / "parts").mkdir()
    for k in range(20):
        changed[3 * k : 3 * k + 3].to_csv(parts / f"{k}.csv", index=False)
    with Client(processes=False, dashboard_address=None) as client:
        found = predict_parts(client, model, parts, {}, None, target="segment")
    assert found.objections == runs.predict(model, changed, target="segment").objections
    assert "promise is broken" in found.objections[0]
    assert "'visits' is stuck at 9" in found.objections[1]
    assert not any("promise" in text for text in found.warnings)
