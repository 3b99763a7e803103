"""``evframe fuse`` on real panels, beside voting and crowd-kit's Dawid-Skene."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import Figure
from benchmarks.quality._tables import lead, print_lines
from evframe.runs import JobResult, fuse

PLAIN = {"parameters": {"shrinkage": 10}, "answers": "labels"}
"""The method at its own defaults: one fit, which judges the cases that it learnt from."""
_INTERVAL = re.compile(r"90% interval: ([\d.]+)% to ([\d.]+)%")


def measure(data: Path) -> Iterator[Figure]:
    paths = sorted((data / "ratings").glob("*.truth.csv"))
    lines = pd.DataFrame({path.name.split(".")[0]: _line(path) for path in paths}).T
    lines = lines.astype(float)
    print_lines("Accuracy, and counts of cases", lines)
    mean, total = lines.mean(), lines.sum()
    peers = f"voting {mean['voting']:.3f}, Dawid-Skene {mean['Dawid-Skene']:.3f}"
    peers += f", the plain fit {mean['ours, plain']:.3f}"
    peers += f"; over Dawid-Skene, {lead(lines['ours'], lines['Dawid-Skene'])}"
    yield Figure(
        "fuse, 13 sets, no truth given: mean accuracy", mean["ours"], at_least=0.85, detail=peers
    )
    errors, plain = (lines[f"wrong{k}"] / lines[f"certain{k}"] for k in ("", ", plain"))
    yield Figure(
        "fuse, no truth: error of certain cases, pooled",
        total["wrong"] / total["certain"],
        at_most=total["wrong, plain"] / total["certain, plain"],
        detail="the target is the plain fit's",
    )
    yield Figure(
        "fuse, no truth: error of certain cases, mean of the sets",
        errors.mean(),
        at_most=plain.mean(),
        detail=f"the worst is {errors.idxmax()}, {errors.max():.3f}",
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
    yield Figure(
        "fuse, the offered sheet filled in: sets whose 90% interval holds the others' error",
        total["holds"],
        at_least=11,
        detail=f"{lines['checks'].min():.0f} to {lines['checks'].max():.0f} checks; in "
        f"{len(lines) - total['stays certain']:.0f} sets no case stays certain",
    )
    yield _emotion(data / "scales")


def _line(path: Path) -> dict[str, float]:
    from crowdkit.aggregation import DawidSkene, MajorityVote

    truth = pd.read_csv(path).set_index("item")["truth"]
    answers = pd.read_csv(path.with_name(path.name.replace(".truth", "")))
    told = truth.sample(frac=0.2, random_state=0)
    line = _counts(fuse(answers), truth, "")
    line |= _counts(fuse(answers, **PLAIN), truth, ", plain")
    line |= _counts(fuse(answers, truth=told), truth.drop(told.index), ", told")
    line |= checked(answers[answers["item"].isin(truth.index)], truth)
    tasks = answers.rename(columns={"item": "task"})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, peer in (("voting", MajorityVote()), ("Dawid-Skene", DawidSkene(n_iter=100))):
            line[name] = np.mean(peer.fit_predict(tasks).loc[truth.index] == truth)
    return line


def checked(answers: pd.DataFrame, truth: Any, seed: int = 0) -> dict[str, float]:
    """Every case has a truth here, so that the whole sheet can be filled in.

    If the checks leave no case certain, the interval is of those that were certain before.
    """
    before = fuse(answers, seed=seed)
    asked = before.cases_to_check()["item"].astype(truth.index.dtype)
    after = fuse(answers, truth=truth[asked], seed=seed)
    stays = bool((after.status() == "certain").any())
    others = _counts(after if stays else before, truth.drop(asked), "")
    given = _INTERVAL.search(" ".join([after.findings.promise(), *after.notes]))
    low, high = (float(end) / 100 for end in given.groups()) if given else (np.nan, np.nan)
    error = others["wrong"] / others["certain"] if others["certain"] else np.nan
    found = {"low": low, "high": high, "error": error, "holds": low <= error <= high}
    return {"checks": len(asked), "stays certain": stays, **found}


def _counts(result: JobResult, truth: Any, suffix: str) -> dict[str, float]:
    found = result.to_pandas().set_index("item").loc[truth.index]
    right, certain = found["label"] == truth.astype(str), found["status"] == "certain"
    counts = {
        "ours": right.mean(),
        "cases": len(right),
        "certain": certain.sum(),
        "wrong": (certain & ~right).sum(),
    }
    return {name + suffix: value for name, value in counts.items()}


def _emotion(folder: Path) -> Figure:
    answers = pd.read_csv(folder / "emotion.csv")
    case, mark = answers.columns[[0, -1]]
    truth = pd.read_csv(folder / "emotion.truth.csv").set_index(case)["truth"]
    result = fuse(answers)
    found = result.to_pandas().set_index(case).loc[truth.index]
    ours, plain = (
        float(np.sqrt(np.mean((estimates - truth) ** 2)))
        for estimates in (found["estimate"], answers.groupby(case)[mark].mean())
    )
    asked = result.cases_to_check()[case].astype(int)
    later = fuse(answers, truth=truth[asked]).to_pandas().set_index(case).drop(asked)
    held = [truth[each.index].between(each["low"], each["high"]).mean() for each in (found, later)]
    detail = f"{ours:.2f} against {plain:.2f}; the intervals hold {held[0]:.0%} of the truths, "
    detail += f"and {held[1]:.0%} after {len(asked)} checks"
    work = "fuse, emotion: RMSE against the plain mean's"
    return Figure(work, ours / plain, at_most=1.01, unit="x", detail=detail)
