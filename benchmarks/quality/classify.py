"""``evframe classify`` on held-out rows of real tables, beside a random forest and MAPIE."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold

from benchmarks.harness import Figure
from benchmarks.quality._tables import encoder, lead, print_lines, tables, thirds
from evframe.runs import classify, predict

RISK = 0.05
METHODS = {"pool": None, "eknn": 0.865, "dslogit": 0.885, "enn": None}


def measure(data: Path) -> Iterator[Figure]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of classes with fewer rows than folds
        peers = pd.DataFrame({name: _peers(table) for name, table in tables(data)}).T
        for method, least in METHODS.items():
            lines = pd.DataFrame({name: _line(table, method) for name, table in tables(data)}).T
            default = method == "pool"
            lines = lines.join(peers) if default else lines
            print_lines(method, lines)
            yield from _promise(method, lines, peers["forest"].mean() if default else least)
            if default:
                yield from _sets(lines.mean(), peers.mean())
    yield from _new_classes(data)
    yield _flipped_labels(data)


def _line(table: pd.DataFrame, method: str) -> dict[str, float]:
    """Each third is predicted by a job on the other two, calibration and all."""
    parts = []
    for train, test in thirds(table):
        found = predict(classify(train, "class", method=method, risk=RISK).model, test)
        sets, which = found.assignment()
        names = np.array(found.masses.frame.labels)[found.labels]
        part = {
            "right": names == test["class"].to_numpy(),
            "size": [len(sets[j]) for j in which],
            "covered": [name in sets[j] for name, j in zip(test["class"], which, strict=True)],
            "confidence": found.confidence,
        }
        parts.append(pd.DataFrame(part))
    rows = pd.concat(parts)
    certain, usual = rows[rows["size"] == 1], rows[rows["size"] > 0]
    bins = rows.groupby(np.minimum(rows["confidence"] * 10, 9).astype(int).to_numpy()).sum()
    return {
        "accuracy": rows["right"].mean(),
        "share certain": len(certain) / len(rows),
        "certain": len(certain),
        "wrong": (~certain["right"]).sum(),
        "coverage": usual["covered"].mean(),
        "set size": usual["size"].mean(),
        "calibration error": (bins["confidence"] - bins["right"]).abs().sum() / len(rows),
    }


def _peers(table: pd.DataFrame) -> dict[str, float]:
    """MAPIE's least ambiguous sets, from cross-validation around the same forest."""
    from mapie.classification import CrossConformalClassifier

    right, sizes, covered = [], [], []
    for train, test in thirds(table):
        classes, y = np.unique(train["class"], return_inverse=True)
        coder = encoder().fit(train.drop(columns="class"))
        X, new = (coder.transform(part.drop(columns="class")) for part in (train, test))
        forest, truth = RandomForestClassifier(200, random_state=0), test["class"].to_numpy()
        folds = KFold(3, shuffle=True, random_state=0)
        mapie = CrossConformalClassifier(forest, 1 - RISK, "lac", cv=folds, random_state=0)
        sets = mapie.fit_conformalize(X, y).predict_set(new)[1]
        right += [*(classes[forest.fit(X, y).predict(new)] == truth)]
        sizes += [*sets[..., 0].sum(axis=1)]
        covered += [*(sets[..., 0] & (truth[:, None] == classes)).any(axis=1)]
    return {
        "forest": np.mean(right),
        "MAPIE size": np.mean(sizes),
        "MAPIE size, no empty sets": np.maximum(sizes, 1).mean(),
        "MAPIE coverage": np.mean(covered),
    }


def _promise(method: str, lines: pd.DataFrame, least: float | None) -> Iterator[Figure]:
    name, detail = f"classify --method {method}", ""
    if "forest" in lines:
        detail = f"the target is the forest's: {lead(lines['accuracy'], lines['forest'])}"
    yield Figure(
        f"{name}, 36 tables: mean accuracy",
        lines["accuracy"].mean(),
        at_least=least,
        detail=detail,
    )
    detail = f"{lines['share certain'].mean():.0%} of the rows are certain"
    pooled = lines["wrong"].sum() / lines["certain"].sum()
    yield Figure(f"{name}: error of certain rows, pooled", pooled, at_most=RISK, detail=detail)
    counts = lines.loc[lines["certain"] > 0, ["wrong", "certain"]].astype(int)
    above = [
        t for t, (k, n) in counts.iterrows() if binomtest(k, n, RISK, "greater").pvalue < 0.025
    ]
    yield Figure(
        f"{name}: tables above the risk beyond sampling error",
        len(above),
        at_most=0,
        detail=", ".join(above),
    )


def _sets(ours: Any, peers: Any) -> Iterator[Figure]:
    yield Figure("classify: mean share of certain rows", ours["share certain"], at_least=0.65)
    yield Figure(
        "classify: coverage",
        ours["coverage"],
        at_least=0.94,
        detail=f"MAPIE {peers['MAPIE coverage']:.3f}",
    )
    detail = (
        f"{ours['set size']:.3f} against {peers['MAPIE size']:.3f}; MAPIE's is "
        f"{peers['MAPIE size, no empty sets']:.3f} if an empty set counts as one answer"
    )
    ratio = ours["set size"] / peers["MAPIE size"]
    yield Figure(
        "classify: mean set size, against MAPIE's", ratio, at_most=1.05, unit="x", detail=detail
    )
    yield Figure("classify: mean calibration error", ours["calibration error"], at_most=0.05)


def _new_classes(data: Path) -> Iterator[Figure]:
    for name, table in tables(data):
        if name in ("optdigits", "pendigits"):
            seen = table["class"].isin(sorted(table["class"].unique())[:6]).to_numpy()
            learnt = seen & (np.random.default_rng(0).random(len(table)) < 2 / 3)
            flagged = predict(classify(table[learnt], "class").model, table).status() == "outlier"
            yield Figure(
                f"classify, {name}: rows of unseen classes that are outliers",
                flagged[~seen].mean(),
                at_least=0.65,
            )
            yield Figure(
                f"classify, {name}: false alarms", flagged[seen & ~learnt].mean(), at_most=0.03
            )


def _flipped_labels(data: Path) -> Figure:
    areas = {}
    for name, table in tables(data):
        rng, (classes, y) = np.random.default_rng(0), np.unique(table["class"], return_inverse=True)
        flipped = rng.random(len(y)) < 0.1
        given = classes[(y + flipped * rng.integers(1, len(classes), len(y))) % len(classes)]
        found = classify(table.assign(**{"class": given}), "class")
        places = [found.masses.frame.index(label) for label in given]
        areas[name] = roc_auc_score(flipped, -found.probabilities[np.arange(len(y)), places])
    worst = min(areas, key=areas.__getitem__)
    work = "classify, a tenth of the labels flipped: mean AUROC of the suspects"
    return Figure(
        work, np.mean([*areas.values()]), at_least=0.9, detail=f"least: {worst}, {areas[worst]:.2f}"
    )
