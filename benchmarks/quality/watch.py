"""What ``predict`` says of sound files and of damaged ones, on the 36 ordinary tables."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import Figure
from benchmarks.quality._tables import print_lines, tables, thirds
from evframe.runs import classify, predict

RISK = 0.05
SIZES = (1, 10, 50, 200, None)
DAMAGES = ("rescaled", "stuck", "blank")
DAMAGED_ROWS = 200


def measure(data: Path) -> Iterator[Figure]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        yield from figures(pd.DataFrame({name: line(table) for name, table in tables(data)}).T)


def figures(lines: pd.DataFrame) -> Iterator[Figure]:
    print_lines("watch", lines)
    total, warned = lines.sum(), lines.index[lines["warned"] > 0]
    work = "36 ordinary tables: those with a warning of groups, times or twins in any fold"
    yield Figure(work, len(warned), at_most=2, detail=", ".join(warned))
    for kind in ("alarms", "alarms with --target"):
        share, detail = total[kind] / total["files"], f"{total['files']:.0f} files"
        yield Figure(
            f"Held-out rows as new files: false {kind}", share, at_most=0.05, detail=detail
        )
    for damage in DAMAGES:
        detail = f"{total[damage]:.0f} files; the promise is withdrawn for "
        detail += f"{total[f'{damage} withdrawn'] / total[damage]:.0%}"
        work = f"The most important column {damage}, in {DAMAGED_ROWS} rows: it is named"
        yield Figure(work, total[f"{damage} named"] / total[damage], at_least=0.95, detail=detail)
    for count in (1, 4):
        wrong, certain = total[f"wrong without {count}"], total[f"certain without {count}"]
        worst = lines[f"wrong without {count}"].nlargest(2)
        detail = f"{certain / total['rows']:.0%} of the rows are certain; {wrong:.0f} are wrong"
        detail += "".join(f", {n:.0f} in {name}" for name, n in worst.items() if n)
        work = f"The {count} most important blank: error of certain rows, pooled"
        yield Figure(work, wrong / max(certain, 1), at_most=RISK, detail=detail)


def line(table: pd.DataFrame) -> pd.Series:
    return pd.DataFrame([_fold(*fold) for fold in thirds(table)]).sum()


def _fold(train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    fitted, test = classify(train, "class", risk=RISK), test.sample(frac=1, random_state=0)
    remedies = (remedy for text in fitted.warnings for remedy in getattr(text, "remedies", ()))
    found: dict[str, Any] = {"warned": any(r.spec.keys() & {"group", "time"} for r in remedies)}
    files = [test[:size] for size in SIZES if size is None or size < len(test)]
    found |= {
        "rows": len(test),
        "files": len(files),
        "alarms": sum(bool(predict(fitted.model, rows).objections) for rows in files),
        "alarms with --target": sum(
            bool(predict(fitted.model, rows, target="class").objections) for rows in files
        ),
    }
    ranked = _most_important(train)
    for damage in DAMAGES if len(test) >= DAMAGED_ROWS else ():
        if (rows := _damaged(test[:DAMAGED_ROWS], ranked[0], damage)) is not None:
            result = predict(fitted.model, rows)
            said = [text for text in (*result.objections, *result.notes) if "have changed" in text]
            found[damage], found[f"{damage} withdrawn"] = 1, bool(result.objections)
            found[f"{damage} named"] = any(repr(ranked[0]) in text for text in said)
    for count in (1, 4):
        answers = predict(fitted.model, test.assign(**dict.fromkeys(ranked[:count], np.nan)))
        certain, wrong = (
            answers.status() == "certain",
            answers.to_pandas()["label"] != test["class"],
        )
        found[f"certain without {count}"] = certain.sum()
        found[f"wrong without {count}"] = (certain & wrong).sum()
    return found


def _most_important(train: pd.DataFrame) -> list[str]:
    """By a forest of scikit-learn's, so that the model's own opinion does not choose the test."""
    from sklearn.ensemble import RandomForestClassifier

    columns = train.drop(columns="class")
    codes = columns.apply(lambda c: c if c.dtype.kind in "iuf" else pd.factorize(c)[0])
    forest = RandomForestClassifier(50, random_state=0).fit(codes, train["class"])
    return [*columns.columns[np.argsort(-forest.feature_importances_)]]


def _damaged(rows: pd.DataFrame, name: str, damage: str) -> pd.DataFrame | None:
    if damage == "rescaled":
        return rows.assign(**{name: 10 * rows[name]}) if rows[name].dtype.kind in "iuf" else None
    return rows.assign(**{name: rows[name].mode()[0] if damage == "stuck" else np.nan})
