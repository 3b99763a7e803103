"""``evframe fuse`` on real crowds, beside voting and crowd-kit's Dawid-Skene."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Figure
from benchmarks.quality._tables import print_lines
from evframe.runs import fuse


def measure(data: Path) -> Iterator[Figure]:
    paths = sorted((data / "ratings").glob("*.truth.csv"))
    lines = pd.DataFrame({path.name.split(".")[0]: _line(path) for path in paths}).T
    print_lines("Accuracy, and counts of cases", lines)
    mean, total = lines.mean(), lines.sum()
    peers = f"voting {mean['voting']:.3f}, Dawid-Skene {mean['Dawid-Skene']:.3f}"
    yield Figure(
        "fuse, 13 sets, no truth given: mean accuracy", mean["ours"], at_least=0.85, detail=peers
    )
    yield Figure(
        "fuse, no truth: error of certain cases, pooled",
        total["wrong"] / total["certain"],
        at_most=0.08,
        detail="an estimate",
    )
    yield Figure(
        "fuse, no truth: share of certain cases, pooled",
        total["certain"] / total["cases"],
        at_least=0.5,
    )
    share = total["certain, told"] / total["cases, told"]
    detail = f"{share:.0%} are certain; mean accuracy {mean['ours, told']:.3f}"
    work = "fuse, a fifth of the truths given: error of the other certain cases, pooled"
    yield Figure(work, total["wrong, told"] / total["certain, told"], at_most=0.06, detail=detail)


def _line(path: Path) -> dict[str, float]:
    from crowdkit.aggregation import DawidSkene, MajorityVote

    truth = pd.read_csv(path).set_index("item")["truth"]
    answers = pd.read_csv(path.with_name(path.name.replace(".truth", "")))
    told = truth.sample(frac=0.2, random_state=0)
    line = {}
    for suffix, given in (("", None), (", told", told)):
        found = fuse(answers, truth=given).to_pandas().set_index("item")
        scored = truth if given is None else truth.drop(given.index)
        found = found.loc[scored.index]
        right, certain = found["label"] == scored.astype(str), found["status"] == "certain"
        counts = {
            "ours": right.mean(),
            "cases": len(right),
            "certain": certain.sum(),
            "wrong": (certain & ~right).sum(),
        }
        line |= {name + suffix: value for name, value in counts.items()}
    tasks = answers.rename(columns={"item": "task"})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, peer in (("voting", MajorityVote()), ("Dawid-Skene", DawidSkene(n_iter=100))):
            line[name] = np.mean(peer.fit_predict(tasks).loc[truth.index] == truth)
    return line
