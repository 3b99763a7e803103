"""Learnt sources on simulated panels, where the truth and each source's fault are known."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Figure
from evframe.learning import Answers
from evframe_sources import LearntSources

FAULTS = {
    "random": "answers at random",
    "swapper": "swaps a and b",
    "copy 1": "copies weak",
    "copy 2": "copies weak",
}


def panel(seed: int, n_cases: int) -> tuple[dict[str, Any], Any]:
    """Four sound sources and four faulty ones, on four classes; and the truth."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(4, size=n_cases)

    def knowing(share: float) -> Any:
        return np.where(rng.random(n_cases) < share, truth, rng.integers(4, size=n_cases))

    said = {"weak": knowing(0.45), "fair": knowing(0.6), "good": knowing(0.7), "best": knowing(0.8)}
    said |= {"random": knowing(0), "swapper": np.array([1, 0, 2, 3])[knowing(0.75)]}
    return said | {"copy 1": said["weak"], "copy 2": said["weak"]}, truth


def fused(said: dict[str, Any], truth: Any) -> tuple[float, dict[str, str]]:
    """The accuracy, and the remark on each source."""
    source, case = np.indices((len(said), len(truth))).reshape(2, -1)
    labels = Answers.of_labels([0] * 4, [0] * 4, [*"abcd"]).said
    answers = Answers(case, source, np.concatenate([*said.values()]), labels, len(truth), [*said])
    model = LearntSources().fit(answers)
    accuracy = np.mean(model.predict_mass(answers).decide() == truth)
    return float(accuracy), dict(zip(said, model.remarks_, strict=True))


def measure(data: Path) -> Iterator[Figure]:
    for n_cases in (100, 1000):
        losses, named, blamed = [], [], []
        for seed in range(20):
            said, truth = panel(seed, n_cases)
            accuracy, remarks = fused(said, truth)
            without, _remarks = fused({s: a for s, a in said.items() if "copy" not in s}, truth)
            losses.append(100 * (without - accuracy))
            named += [remarks[source] == fault for source, fault in FAULTS.items()]
            blamed += [bool(remarks[source]) for source in said.keys() - FAULTS.keys()]
        name = f"Learnt sources, 20 simulated panels of {n_cases:,} cases"
        lost = float(np.mean(losses))
        yield Figure(f"{name}: accuracy lost to two copies", lost, at_most=1, unit="points")
        yield Figure(f"{name}: faults named", float(np.mean(named)), at_least=0.95)
        yield Figure(f"{name}: sound sources blamed", float(np.mean(blamed)), at_most=0.05)
