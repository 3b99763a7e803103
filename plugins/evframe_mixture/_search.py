from __future__ import annotations
import numpy as np
from evframe_mixture import _em, _starts


def n_parameters(fit, rows):
    c, d = fit.model.means.shape
    full = d * (d + 1) // 2
    spread = {"equal": d, "independent": c * d, "shared": full, "full": c * full}[fit.covariance]
    return c - 1 + c * d + spread + c * (len(rows.owners) - len(set(rows.owners.tolist())))


def bic(fit, rows):
    return fit.log_likelihood - n_parameters(fit, rows) / 2 * np.log(len(rows))


def search(rows, counts, covariances, random):
    points, best = _starts.embed(rows), {}
    for c in counts:
        start = _starts.k_means(points, c, random)
        best[c] = max(
            (_em.fit(rows, start, v, 30, 1e-3) for v in covariances), key=lambda f: bic(f, rows)
        )
    scores = {c: bic(f, rows) for c, f in best.items()}
    return best[max(scores, key=scores.get)], scores
