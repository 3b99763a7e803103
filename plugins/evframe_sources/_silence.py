"""Sources whose silence is evidence: rules that fire on one class, and those that abstain."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from evframe_sources._panel import Array, Panel, normalized

_LEAST_ANSWERS = 8
_BY_LUCK = 1e-3
"""A source gives one label on purpose, if so long a run of it is less likely than this."""
_CLEAR = 4
"""How many standard errors show that a source speaks on some classes more than on others."""
_LEAST_FILLED = 0.2
_SAME_BATCH = 0.6
"""Sources that come and go together so closely were given a batch, and did not choose."""
_PRESUMED_CASES = 2
_MOST_CELLS = 30_000_000


def one_label_sources(panel: Panel) -> Array:
    """Whether each source gives one label or nothing, so that only its speaking can tell."""
    said = panel.label_counts(np.ones((panel.n_cases, 1)))[:, :, 0]
    n, usual = said.sum(axis=1), normalized(said.sum(axis=0), axis=0)[said.argmax(axis=1)]
    single = (said.max(axis=1) > n - 1e-6) & (n > 0) & (n < panel.n_cases) & (usual < 1)
    single &= not panel.is_anonymous
    sure = single & (n >= _LEAST_ANSWERS) & (usual**n < _BY_LUCK)
    # Among rules, one that seldom fires is a rule too.
    among_rules = n[single].sum() > n.sum() / 2 and sure.any()
    return single if among_rules else sure


def telling_silences(panel: Panel, one_label: Array) -> Array:
    """The sources whose speaking depends on the class, as the other sources' answers show it."""
    n, c = panel.n_cases, panel.n_classes
    n_answers = np.diff(panel.voices_by_source.indptr)
    if n_answers[one_label].sum() > n_answers.sum() / 2:
        telling = one_label.copy()
    else:
        telling = np.zeros(panel.n_sources, dtype=bool)
    is_sheet = n_answers.sum() >= _LEAST_FILLED * n * panel.n_sources
    enough = (n_answers >= _LEAST_ANSWERS) & (n - n_answers >= _LEAST_ANSWERS)
    candidates = np.flatnonzero(~telling & enough & (one_label | is_sheet))
    if panel.is_anonymous or not 0 < n * len(candidates) * c <= _MOST_CELLS:
        return telling
    spoke = spoken(panel, candidates).toarray()
    votes = panel.labels @ np.tile(np.eye(c), (panel.n_sources, 1))
    for j, source in enumerate(candidates):
        others = votes - panel.labels[:, source * c : (source + 1) * c].toarray()
        heard = others.sum(axis=1) > 1e-9
        if heard.sum() < 2 * _LEAST_ANSWERS:
            continue
        link = _correlations(spoke[heard, j], normalized(others[heard], axis=1))
        if np.abs(link).max() * np.sqrt(heard.sum()) > _CLEAR:
            company = _correlations(spoke[:, j], np.delete(spoke, j, axis=1))
            telling[source] = one_label[source] or np.abs(company).max(initial=0) < _SAME_BATCH
    return telling


def spoken(panel: Panel, sources: Array) -> csr_array:
    """Cases x these sources: 1 where the source answered."""
    return (panel.voices[:, sources] > 0).astype(np.float32)


def speaking_rates(spoke: csr_array, truths: Array) -> Array:
    """Sources x whatever columns ``truths`` has: the share of such cases that each answers."""
    overall = (spoke.sum(axis=0)[:, None] + 0.5) / (spoke.shape[0] + 1)
    rates = (spoke.T @ truths + _PRESUMED_CASES * overall) / (truths.sum(axis=0) + _PRESUMED_CASES)
    return np.clip(rates, 1e-6, 1 - 1e-6).astype(np.float32)


def silence_scores(spoke: csr_array, rates: Array) -> Array:
    """The log-likelihood of who spoke and who did not."""
    return spoke @ np.log(rates / (1 - rates)) + np.log1p(-rates).sum(axis=0)


def _correlations(x: Array, columns: Array) -> Array:
    x, columns = x - x.mean(), columns - columns.mean(axis=0)
    return x @ columns / np.sqrt((x @ x) * (columns**2).sum(axis=0) + 1e-12)
