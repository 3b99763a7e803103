"""What watching a file adds to ``predict``, with a quick method so that it shows the most."""

from __future__ import annotations

from collections.abc import Iterator

from benchmarks.harness import Figure, cost, take_turns
from benchmarks.mixed import mixed_table
from evframe.files import as_table
from evframe.runs import classify, predict
from evframe.runs._predict import drift_of, survey_of


def measure() -> Iterator[Figure]:
    model = classify(mixed_table(2000), "group", method="dslogit").model
    new = as_table(mixed_table(1_000_000, seed=1).assign(x4=lambda rows: rows["x4"] + 1))
    result, columns = predict(model, new), model._preparation.read(new)
    times = take_turns(
        lambda: drift_of(model, survey_of(model, result, columns)),
        lambda: predict(model, new),
        repeats=1,
        warm=False,
    )
    yield cost("Watching 1,000,000 x 20 mixed cells, against all of predict", *times, at_most=0.1)
