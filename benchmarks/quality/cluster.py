"""``evframe cluster`` on real tables, beside k-means, kmodes and StepMix."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest
from sklearn.metrics import adjusted_rand_score, roc_auc_score, silhouette_score

from benchmarks.harness import Figure
from benchmarks.quality._tables import encoder, lead, print_lines, tables
from evframe.runs import cluster

# The stability of each cluster is not scored, so refits that serve only it are skipped.
QUICK: dict[str, Any] = {"folds": 0}


def measure(data: Path) -> Iterator[Figure]:
    lines = pd.DataFrame({name: _line(table) for name, table in tables(data, clustering=True)}).T
    print_lines("Adjusted Rand index against the classes, and shares of rows", lines)
    mean = lines.mean()
    peers = ", ".join(f"{name} {mean[name]:.3f}" for name in ("k-means", "kmodes", "StepMix"))
    fitted = lines[lines["StepMix"] != 0]  # on the others its fit collapses to one cluster
    peers += (
        f" ({fitted['StepMix'].mean():.3f} against our {fitted['ours'].mean():.3f} on the "
        f"{len(fitted)} where it does not collapse)"
    )
    peers += f"; over k-means, {lead(lines['ours'], lines['k-means'])}"
    yield Figure("cluster, 30 tables, c given: mean ARI", mean["ours"], at_least=0.47, detail=peers)
    detail = f"k-means with the silhouette {mean['k-means, c free']:.3f}"
    detail += f": {lead(lines['ours, c free'], lines['k-means, c free'])}"
    yield Figure(
        "cluster, c not given: mean ARI", mean["ours, c free"], at_least=0.43, detail=detail
    )
    yield Figure("cluster, c given: rows ambiguous", mean["ambiguous"], at_least=0.05, at_most=0.35)
    yield Figure("cluster, c given: outliers", mean["outliers"], at_most=0.05)
    both = lines[["wrong, certain", "wrong, ambiguous"]].dropna().mean()
    work = "cluster: error against the classes, certain rows over ambiguous rows"
    detail = f"{both.iloc[0]:.3f} against {both.iloc[1]:.3f}, each a mean over tables"
    yield Figure(work, both.iloc[0] / both.iloc[1], at_most=0.6, detail=detail)
    yield Figure("cluster --method ecm: mean ARI", mean["ecm"], at_least=0.42)
    yield Figure("cluster --method ecm: rows ambiguous", mean["ecm ambiguous"], at_most=0.35)
    yield _outliers(data)
    yield from _mall(data)
    yield _partly_labelled(data)


def _line(table: pd.DataFrame) -> dict[str, float]:
    truth, X = table["class"], table.drop(columns="class")
    count, encoded = truth.nunique(), encoder().fit_transform(X)
    given, ecm = cluster(X, count, **QUICK), cluster(X, count, method="ecm", **QUICK)
    means = {
        c: KMeans(c, n_init=10, random_state=0).fit_predict(encoded) for c in {*range(2, 11), count}
    }
    best = max(
        range(2, 11),
        key=lambda c: silhouette_score(encoded, means[c], sample_size=1000, random_state=0),
    )
    labels = {
        "ours": given.labels,
        "k-means": means[count],
        **_peers(X, count),
        "ours, c free": cluster(X, **QUICK).labels,
        "k-means, c free": means[best],
        "ecm": ecm.labels,
    }
    status = given.status()
    wrong = truth != truth.groupby(given.labels).transform(lambda names: names.mode()[0])
    return {name: adjusted_rand_score(truth, found) for name, found in labels.items()} | {
        "ambiguous": np.mean(status == "ambiguous"),
        "outliers": np.mean(status == "outlier"),
        "wrong, certain": wrong[status == "certain"].mean(),
        "wrong, ambiguous": wrong[status == "ambiguous"].mean(),
        "ecm ambiguous": np.mean(ecm.status() == "ambiguous"),
    }


def _peers(X: pd.DataFrame, count: int) -> dict[str, Any]:
    from kmodes.kmodes import KModes
    from stepmix import StepMix
    from stepmix.utils import get_mixed_descriptor

    numbers = X.select_dtypes("number").loc[:, lambda part: part.nunique() > 1]
    categories = X.select_dtypes(exclude="number")
    codes = pd.DataFrame({name: pd.factorize(X[name])[0] for name in categories}, X.index)
    # kmodes takes categories alone, so numbers are cut at their quintiles.
    binned = numbers.apply(lambda column: pd.qcut(column, 5, labels=False, duplicates="drop"))
    cells = pd.concat([binned.fillna(-1), codes], axis=1).to_numpy(int)
    modes = KModes(count, init="Cao", n_init=1, max_iter=10, random_state=0).fit_predict(cells)
    mixed = pd.concat([(numbers - numbers.mean()) / numbers.std(), codes.where(codes >= 0)], axis=1)
    kinds = {"continuous_nan": list(numbers), "categorical_nan": list(codes)}
    rows, descriptor = get_mixed_descriptor(
        mixed, **{k: names for k, names in kinds.items() if names}
    )
    model = StepMix(
        count,
        measurement=descriptor,
        n_init=3,
        max_iter=100,
        abs_tol=1e-4,
        random_state=0,
        progress_bar=0,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return {"kmodes": modes, "StepMix": model.fit(rows).predict(rows)}


def _outliers(data: Path) -> Figure:
    lines = {}
    for path in sorted((data / "outliers").glob("*.csv")):
        X = pd.read_csv(path)
        truth, forest = X.pop("anomaly"), IsolationForest(random_state=0).fit(X)
        scores = {
            "ours": cluster(X, **QUICK).outlier_score,
            "isolation forest": -forest.score_samples(X),
        }
        lines[path.stem] = {name: roc_auc_score(truth, values) for name, values in scores.items()}
    print_lines("AUROC of the outlier score", table := pd.DataFrame(lines).T)
    detail = f"isolation forest {table['isolation forest'].mean():.3f}"
    return Figure(
        "cluster, 18 tables: mean AUROC of outlier_score",
        table["ours"].mean(),
        at_least=0.87,
        detail=detail,
    )


def _mall(data: Path) -> Iterator[Figure]:
    X = pd.read_csv(data / "everyday" / "mall.csv").iloc[:, -2:]
    found, plain = cluster(X), KMeans(5, n_init=10, random_state=0).fit_predict(X)
    detail = f"ARI {adjusted_rand_score(plain, found.labels):.2f} with k-means' five segments"
    yield Figure(
        "cluster, mall: clusters", len(found.masses.frame), at_least=5, at_most=5, detail=detail
    )
    yield Figure(
        "cluster, mall: rows ambiguous", np.mean(found.status() == "ambiguous"), at_most=0.25
    )


def _partly_labelled(data: Path) -> Figure:
    """Every third table, in alphabetical order."""
    gains = []
    for _, table in list(tables(data, clustering=True))[::3]:
        truth, count = table["class"], table["class"].nunique()
        told = np.random.default_rng(0).random(len(table)) < 0.1
        helped = cluster(
            table.assign(**{"class": "c" + truth.where(told)}), count, labels="class", **QUICK
        )
        alone = cluster(table, count, ignore="class", **QUICK)
        gains.append(
            [adjusted_rand_score(truth[~told], each.labels[~told]) for each in (helped, alone)]
        )
    helped, alone = np.mean(gains, axis=0)
    work = "cluster, ten tables, a tenth labelled: gain in ARI on the other rows"
    return Figure(work, helped - alone, at_least=0.05, detail=f"{helped:.3f} against {alone:.3f}")
