"""Fuzzy c-means against scikit-fuzzy, and its blind spot on the butterfly data."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from skfuzzy import cmeans

from benchmarks.harness import Figure, read_data
from evframe_fcm import FCM


def measure(data: Path) -> Iterator[Figure]:
    X, _ = read_data(data, "fourclass")
    centers = X[::100]
    start = FCM(4, init=centers, max_iter=0).fit(X).partition_.masses
    theirs = cmeans(X.T, 4, 2, 1e-10, 1000, init=start.T)[0]
    ours = FCM(4, init=centers).fit(X).cluster_centers_
    work = "FCM, fourclass: largest gap to scikit-fuzzy's centres, from the same start"
    yield Figure(work, float(np.abs(ours - theirs).max()), at_most=1e-4)

    X, _ = read_data(data, "butterfly")
    partition = FCM(2, random_state=0).fit(X).partition_
    middle, outlier = partition.masses.max(axis=1)[[5, -1]]
    detail = f"middle row {middle:.2f}; the talk's picture has 0.7 for the outlier"
    yield Figure("FCM, butterfly: the outlier's larger membership", outlier, detail=detail)
    found = int((partition.status() == "outlier").sum())
    yield Figure("FCM, butterfly: outliers found", found, at_most=0, detail="ECM finds 1")
