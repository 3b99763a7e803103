"""What the job says of groups that do not come back, and what a label leaves as it was."""

import numpy as np
import pandas as pd
import pytest

from evframe._messages import remedies_of
from evframe.present.sets._groups import unstable_clusters
from evframe.runs import cluster

pytestmark = pytest.mark.filterwarnings("ignore::evframe.EvframeWarning")
RNG = np.random.default_rng(0)


def test_cuts_through_one_cloud_are_called_segments_and_warned_of():
    result = cluster(pd.DataFrame(RNG.normal(size=(300, 4))).add_prefix("x"), 3)
    assert "no sharp groups, so they are cut into 3 segments" in result.findings.story()[0]
    sharp, unstable = result.findings.warnings()
    assert "no sharp groups" in sharp
    assert "not come back" in unstable
    assert np.mean(result.status() == "certain") < 0.25


def test_only_dissolved_clusters_are_warned_of():
    assert not [*unstable_clusters(np.array([0.9, 0.61, np.nan]), "ABC")]
    (warning,) = unstable_clusters(np.array([0.9, 0.7, 0.8, 0.3]), "ABCD")
    assert warning.startswith("Cluster D does not come back")
    assert remedies_of(warning)[0].parameters == {"n_clusters": 3}


def test_a_label_renames_only_its_own_cluster_and_a_border_row_is_a_close_call():
    centers = np.array([[0, 0], [0, 12], [4.5, 0]]).repeat([500, 300, 400], axis=0)
    table = pd.DataFrame(RNG.normal(centers), columns=["x", "y"])
    options = {"parameters": {"max_clusters": 4}, "risk": 0.005}
    before = cluster(table, **options).to_pandas()
    told = table.assign(known=np.where(table.index == 600, "far", ""))
    after = cluster(told, labels="known", **options).to_pandas()
    assert np.mean(after["label"] == before["label"].replace("C", "far")) > 0.995
    assert before["why"][before["confidence"].idxmin()] == "close call"
