import threading
from typing import Annotated, Literal

import numpy as np
import pandas as pd
import pytest
from joblib import Parallel, delayed
from pytest import approx
from sklearn.datasets import load_iris
from sklearn.metrics import rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evframe import CredalPartition, Frame, InputError, MassArray, TooLargeError, learning
from evframe._parameters import describe_parameters
from evframe.learning import (
    Cancelled,
    Parameter,
    credal_rand_index,
    listen_to_progress,
    report_progress,
)
from evframe_eknn import EKNN
from tests.support import reference


def declared(
    size: Annotated[int, Parameter("How many.", ge=1)] = 3,
    reach: Annotated[Literal["auto"] | float, Parameter(gt=0)] = "auto",
    layers: list[int] | None = None,
    fast: bool = False,
    bare=2.5,
    hook=None,
): ...


INFO = {info.name: info for info in describe_parameters(declared)}


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("size", " 4", 4),
        ("reach", "AUTO", "auto"),
        ("reach", "1e-3", 0.001),
        ("layers", "20, 10", [20, 10]),
        ("layers", "20", [20]),
        ("layers", "none", None),
        ("fast", "Yes", True),
        ("bare", "7.5", 7.5),
        ("hook", "word", "word"),
    ],
)
def test_text_becomes_a_value_and_back(name, text, value):
    assert INFO[name].parse(text) == value
    assert INFO[name].parse(INFO[name].format(value)) == value


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("size", "0", r"size must be a whole number \(at least 1\), not 0"),
        ("size", "2.5", "not 2.5"),
        ("reach", "nan", r"'auto' or a number \(above 0\), not nan"),
        ("reach", "far", "not 'far'"),
        ("fast", "2", "true or false"),
    ],
)
def test_bad_values_are_quoted(name, text, message):
    with pytest.raises(InputError, match=message):
        INFO[name].parse(text)


def test_progress_reaches_joblib_threads_and_no_others():
    heard = []
    with listen_to_progress(lambda step, value: heard.append(step)):
        Parallel(2, prefer="threads")(delayed(report_progress)(k) for k in range(4))
        (stranger := threading.Thread(target=report_progress, args=(99,))).start()
        stranger.join()
    report_progress(100)
    assert sorted(heard) == [0, 1, 2, 3]


def test_cancelling_reaches_joblib_threads():
    def cancel(step, value):
        raise Cancelled

    with pytest.raises(Cancelled), listen_to_progress(cancel):
        Parallel(2, prefer="threads")(delayed(report_progress)(k) for k in range(4))


def test_rand_indices_match_the_reference():
    file = reference("partition_metrics")
    partitions = {
        name: CredalPartition(Frame(range(entry["c"])), map(set, entry["focal"]), entry["mass"])
        for name, entry in file["partitions"].items()
    }
    for case in file["comparisons"]:
        for kind in ("conflict", "jousselme", "belief"):
            index = credal_rand_index(partitions[case["a"]], partitions[case["b"]], kind=kind)
            assert index == approx(case[kind], abs=1e-10)


@pytest.mark.parametrize("kind", ["conflict", "jousselme", "belief"])
def test_hard_partitions_get_the_rand_index_across_blocks(kind):
    a, b = np.random.default_rng(0).integers(0, 4, (2, 500))
    assert credal_rand_index(a, b, kind) == approx(rand_score(a, b))


def test_set_scores():
    frame = Frame(["a", "b", "c"])
    answers = MassArray(
        frame, ["a", "b", frame.omega], [[1, 0, 0], [0.5, 0.5, 0], [0, 0, 1], [0, 1, 0]]
    )
    truth = list("abcc")
    scores = learning.set_scores(truth, answers)
    assert scores == approx((3 / 4, 7 / 4, (1 + 0.65 + 7 / 15) / 4, (1 + 0.8 + 0.6) / 4))
    sets, counts = learning.set_confusion(truth, answers)
    assert [frame.format(members) for members in sets] == ["a", "b", "a|b", "*"]
    assert counts.tolist() == [[1, 0, 0, 0], [0, 0, 1, 0], [0, 1, 0, 1]]
    rejected, accuracy = learning.rejection_curve(truth, answers)
    assert (rejected, accuracy) == (approx([0, 0.25, 0.5]), approx([1 / 4, 1 / 3, 1 / 2]))


def test_masses_through_a_search_over_a_pipeline():
    X, y = load_iris(return_X_y=True)
    pipeline, scorer = make_pipeline(StandardScaler(), EKNN()), learning.make_set_scorer("u65")
    search = GridSearchCV(pipeline, {"eknn__n_neighbors": [3, 9]}, scoring=scorer, cv=3).fit(X, y)
    scaler, classifier = search.best_estimator_
    assert learning.predict_mass(search, X) == classifier.predict_mass(scaler.transform(X))
    assert search.best_score_ > 0.9
    with pytest.raises(InputError, match="StandardScaler gives no masses"):
        learning.predict_mass(scaler, X)


def test_a_blank_cell_is_named():
    with pytest.raises(InputError, match="NaN at row 1, column 'y'"):
        learning.check_features(EKNN(), pd.DataFrame({"x": [1, 2], "y": [3, None]}), reset=True)


def test_families_of_focal_sets():
    assert len(learning.choose_focal_sets("pairs", Frame(range(20)), n_rows=150)) == 212
    assert learning.choose_focal_sets("simple", Frame(range(2)), n_rows=1) == [
        (),
        (0,),
        (1,),
        (0, 1),
    ]
    with pytest.raises(TooLargeError, match=r"1,048,576 focal sets need 1\.26 GB"):
        learning.choose_focal_sets("full", Frame(range(20)), n_rows=150)
