"""Refusals and warnings name the true cause, and their remedies work."""

import tracemalloc

import numpy as np
import pytest
from sklearn.base import clone

from evframe import EvframeWarning, TooLargeError
from evframe_bootstrap import BootstrapClustering
from evframe_cecm import CECM
from evframe_ecm import ECM
from evframe_fcm import FCM
from evframe_secm import SECM

ANSWERS = {
    "112": 25,
    "111": 1,
    "113": 2,
    "122": 1,
    "212": 1,
    "155": 26,
    "145": 1,
    "154": 3,
    "554": 20,
    "454": 6,
    "544": 3,
    "555": 1,
}
LIKERT = np.repeat([[*map(float, answer)] for answer in ANSWERS], [*ANSWERS.values()], axis=0)


def remedied(model, problem):
    return clone(model).set_params(**problem.args[0].remedies[0].parameters)


@pytest.mark.parametrize(
    "model",
    [*(kind(metric="adaptive") for kind in (ECM, SECM, CECM, FCM)), BootstrapClustering()],
    ids=lambda model: type(model).__name__,
)
def test_shapes_of_a_wide_table_are_refused_before_memory_is_taken(model):
    X = np.random.default_rng(0).normal(size=(100, 5000))
    tracemalloc.start()
    with pytest.raises(TooLargeError, match=r"^5,000 columns are too many") as refusal:
        model.fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * X.nbytes
    settings = remedied(model, refusal.value).get_params()
    assert settings.get("metric") == "euclidean" or settings["covariance_type"] == "diag"


def test_outliers_that_repeated_rows_cause_draw_a_warning_whose_remedy_ends_them():
    model = ECM(3, random_state=0)
    with pytest.warns(EvframeWarning, match="21% of the rows .* most rows repeat") as caught:
        model.fit(LIKERT)
    mended = remedied(model, caught[0].message).fit(LIKERT)
    assert "outlier" not in mended.partition_.status()
    assert np.bincount(mended.labels_).tolist() == [30, 30, 30]
