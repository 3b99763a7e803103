"""The coefficients of agreement, beside krippendorff, statsmodels and pingouin."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import Figure
from evframe.runs import fuse

ALPHA = "Krippendorff's alpha"
METRICS = {"labels": "nominal", "grades": "ordinal", "amounts": "interval"}
ICCS = ("ICC(1,1)", "ICC(2,1)", "ICC(3,1)", "ICC(1,k)", "ICC(2,k)", "ICC(3,k)")


def measure(data: Path) -> Iterator[Figure]:
    looks, wine, readers = (
        pd.read_csv(data / "scales" / f"{name}.csv", index_col=0)
        for name in ("looks", "wine", "mammograms")
    )
    ranks = {"Absent": 0, "Minimal": 1, "Moderate": 2, "Severe": 3}
    readers = readers.map(ranks.get)
    holed = looks.mask(np.random.default_rng(0).random(looks.shape) < 0.3)
    gaps: dict[str, list[float]] = {"krippendorff": [], "statsmodels": [], "pingouin": []}
    for sheet in (looks, wine, readers, holed):
        for kind in METRICS:
            cases = sheet.rename_axis("case").reset_index()
            ours = fuse(cases, answers=kind, layout="wide").findings.agreement  # type: ignore[arg-type]
            for peer, name, value in _peers(sheet.to_numpy(float), kind):
                gaps[peer].append(abs(ours[name][0] - value))
    for peer, found in gaps.items():
        work = f"fuse, agreement against {peer}: largest difference"
        yield Figure(work, max(found), at_most=1e-9, detail=f"{len(found)} coefficients")


def _peers(table: Any, kind: str) -> Iterator[tuple[str, str, float]]:
    import krippendorff
    import pingouin
    from statsmodels.stats.inter_rater import aggregate_raters, cohens_kappa, fleiss_kappa

    yield "krippendorff", ALPHA, krippendorff.alpha(table.T, level_of_measurement=METRICS[kind])
    if np.isnan(table).any():
        return
    if kind != "amounts" and table.shape[1] > 2:
        yield "statsmodels", "Fleiss' kappa", fleiss_kappa(aggregate_raters(table)[0])
    elif kind != "amounts":
        counts = pd.crosstab(*table.T).to_numpy()
        yield "statsmodels", "Cohen's kappa", cohens_kappa(counts).kappa
        for weights in ("linear", "quadratic") if kind == "grades" else ():
            name = f"Cohen's kappa, {weights} weights"
            yield "statsmodels", name, cohens_kappa(counts, wt=weights).kappa
    if kind != "labels":
        case, source = np.indices(table.shape).reshape(2, -1)
        long = pd.DataFrame({"case": case, "source": source, "mark": table.ravel()})
        found = pingouin.intraclass_corr(long, "case", "source", "mark")["ICC"]
        yield from (("pingouin", name, value) for name, value in zip(ICCS, found, strict=True))
