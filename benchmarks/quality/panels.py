"""``evframe fuse`` on simulated panels, whose truths and true chances are known."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from scipy.stats import binom

from benchmarks.harness import Figure
from benchmarks.quality._tables import print_lines
from evframe.runs import fuse

RISK = 0.05
LEAST_CONFIDENCE = 0.7
"""As in the job, so that the true model is held to the same rule."""
CROWDS = (
    # labels, cases, sources, answers to a case
    *((c, n, 3, 3) for c in (2, 5, 50) for n in (200, 1000)),
    *((c, n, 10, 5) for c in (2, 10, 50) for n in (200, 1000, 5000)),
    *((c, n, 100, 3) for c in (2, 3, 20) for n in (2000, 30_000)),
    (3, 1000, 300, 5),
    (3, 30_000, 2000, 3),
    (10, 30_000, 2000, 5),
)
N_SEEDS = 30


def measure(data: Path) -> Iterator[Figure]:
    yield from _at_random()
    yield from _independent()
    yield from _on_scales()
    yield from _ignorance()


def long_sheet(source: Any, said: Any) -> pd.DataFrame:
    """From two tables of cases x answers."""
    case = np.arange(len(said)).repeat(said.shape[1])
    return pd.DataFrame({"case": case, "source": source.ravel(), "answer": said.ravel()})


def wide_sheet(said: Any) -> pd.DataFrame:
    names = [f"rater {k}" for k in range(said.shape[1])]
    return pd.DataFrame(said, columns=names).rename_axis("case").reset_index()


def _at_random() -> Iterator[Figure]:
    shares = []
    for seed, (c, n, k) in enumerate(product((2, 3, 5, 10, 50, 100), (60, 200, 1000), (3, 4, 8))):
        said = np.random.default_rng(seed).integers(c, size=(n, k))
        result = fuse(wide_sheet(np.char.add("label ", said.astype(str))))
        shares.append(np.mean(result.status() == "certain"))
    work = f"fuse, {len(shares)} panels of random raters, 2 to 100 labels: most cases certain"
    yield Figure(work, max(shares), at_most=0.02, detail="60 to 1,000 cases, 3 to 8 raters")


def _independent() -> Iterator[Figure]:
    lines = pd.DataFrame([_crowd(*sizes, seed) for seed, sizes in enumerate(CROWDS)])
    print_lines("Independent sources", lines)
    name = f"fuse, {len(lines)} panels of independent sources"
    error = lines["wrong"].sum() / lines["certain"].sum()
    yield Figure(f"{name}: error of certain cases, pooled", error, at_most=RISK)
    beyond = lines["wrong"] > binom.ppf(0.99, lines["certain"], RISK)
    detail = f"the worst has {(lines['wrong'] / lines['certain']).max():.3f}"
    work = f"{name}: panels above the risk, beyond a 1% chance"
    yield Figure(work, beyond.sum(), at_most=0, detail=detail)
    ratios = (lines["certain"] / lines["true model"])[lines["cases"] >= 1000]
    work = f"{name}: certain cases against the true model's, least from 1,000 cases"
    detail = f"median {ratios.median():.2f}; {(ratios < 0.8).sum()} of {len(ratios)} below 0.8"
    yield Figure(work, ratios.min(), at_least=0.8, unit="x", detail=detail)


def _crowd(c: int, n: int, n_sources: int, per_case: int, seed: int) -> dict[str, float]:
    """Each source knows 40% to 90% of the cases, and guesses the rest."""
    rng = np.random.default_rng(seed)
    truth, skills = rng.integers(c, size=n), rng.uniform(0.4, 0.9, n_sources)
    source = np.array([rng.choice(n_sources, per_case, replace=False) for _ in range(n)])
    knows = rng.random(source.shape) < skills[source]
    said = np.where(knows, truth[:, None], rng.integers(c, size=source.shape))
    found = fuse(long_sheet(source, said)).to_pandas()
    certain = found["status"] == "certain"

    scores = np.zeros((n, c))
    np.add.at(scores, (np.arange(n)[:, None], said), np.log1p(c * skills / (1 - skills))[source])
    best = -np.sort(-softmax(scores, axis=1).max(axis=1))
    keeps = (np.cumsum(1 - best) <= RISK * np.arange(1, n + 1)) & (best >= LEAST_CONFIDENCE)
    is_last = np.append(np.diff(best) < -1e-9, True)  # cases that tie go together
    return {
        "labels": c,
        "cases": n,
        "sources": n_sources,
        "a case": per_case,
        "certain": certain.sum(),
        "wrong": (certain & (found["label"] != truth.astype(str))).sum(),
        "true model": np.flatnonzero(keeps & is_last).max(initial=-1) + 1,
    }


def graded(seed: int, is_sparse: bool, is_fair: bool = True) -> tuple[Any, Any, Any]:
    """Who answered, their errors in standard units, and a generator for the rest.

    Six graders see all 300 cases, or each case gets four of 20. A grader's leniency is normal with
    a deviation of 1, and a third of them are four times as noisy as the others. A fair panel's
    leniencies sum to 0; what any other has in common, no method can see without truths.
    """
    rng = np.random.default_rng(seed)
    n_sources, per_case = (20, 4) if is_sparse else (6, 6)
    leniency = rng.normal(size=n_sources)
    leniency -= leniency.mean() if is_fair else 0
    noise = np.where(np.arange(n_sources) % 3 == 2, 2, 0.5)
    source = np.array([rng.choice(n_sources, per_case, replace=False) for _ in range(300)])
    return source, leniency[source] + rng.normal(0, noise[source]), rng


def _on_scales() -> Iterator[Figure]:
    for design, kind in {
        "6 graders": (False, True),
        "4 of 20 graders": (True, True),
        "6 graders whose leniencies do not cancel": (False, False),
    }.items():
        lines = pd.DataFrame([_scales(*graded(seed, *kind)) for seed in range(N_SEEDS)])
        print_lines(design, lines)
        for work, bound in {
            "grades: accuracy over the rounded mean's": {"at_least": 0.05},
            "grades: error of certain cases": {"at_most": RISK} if kind[1] else {},
            "marks: RMSE against the mean's": {"at_most": 0.7},
            "marks: coverage": {"at_least": 0.92},
        }.items():
            detail = f"s.e. {lines[work].sem():.3f} over {N_SEEDS} panels"
            yield Figure(f"fuse, {design}, {work}", lines[work].mean(), detail=detail, **bound)


def _scales(source: Any, errors: Any, rng: Any) -> dict[str, float]:
    grades, marks = rng.integers(1, 6, len(source)), rng.normal(60, 12, len(source))
    given = np.clip(np.round(grades[:, None] + 0.7 * errors), 1, 5).astype(int)
    found = fuse(long_sheet(source, given)).to_pandas()
    right, by_mean = found["label"] == grades.astype(str), np.round(given.mean(axis=1)) == grades
    line = {
        "grades: accuracy over the rounded mean's": right.mean() - by_mean.mean(),
        "grades: error of certain cases": 1 - right[found["status"] == "certain"].mean(),
    }
    given = np.round(marks[:, None] + 6 * errors)
    found = fuse(long_sheet(source, given)).to_pandas()
    ours, plain = (np.mean((each - marks) ** 2) for each in (found["estimate"], given.mean(axis=1)))
    return line | {
        "marks: RMSE against the mean's": np.sqrt(ours / plain),
        "marks: coverage": np.mean((found["low"] <= marks) & (marks <= found["high"])),
    }


def _ignorance() -> Iterator[Figure]:
    masses = []
    for seed in range(N_SEEDS):
        rng = np.random.default_rng(seed)
        truth = rng.integers(2, size=(300, 1))
        knows = rng.random((300, 21)) < [*[0.8] * 20, 0.3]
        said = np.array(["no", "yes"], dtype=object)[
            np.where(knows, truth, rng.integers(2, size=knows.shape))
        ]
        said[0], said[1] = ["yes", "no"] * 10 + [None], [None] * 20 + ["yes"]
        masses.append(fuse(wide_sheet(said)).masses[:2].mass(["no", "yes"]))
    split, lone = np.transpose(masses)
    name, detail = "fuse: mass on the frame", f"the worst of {N_SEEDS} panels"
    yield Figure(f"{name}, 10 against 10 reliable raters", split.max(), at_most=0.2, detail=detail)
    yield Figure(f"{name}, one weak rater", lone.min(), at_least=0.5, detail=detail)
