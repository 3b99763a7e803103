"""Fusion of sources whose reliability is learnt, as a scikit-learn estimator."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from evframe import EvframeWarning, InputError, MassArray, Message, Remedy, TooLargeError
from evframe.learning import Answers, Parameter, check_parameters, parameters, restore_state
from evframe_sources._checks import check_answers, check_truths
from evframe_sources._confusions import reliabilities, shrunk_confusions
from evframe_sources._dependence import COPYING, Pairs, common_dependence
from evframe_sources._masses import case_masses
from evframe_sources._panel import Array, Panel
from evframe_sources._remarks import originals, remarks
from evframe_sources._solver import Solver

_MOST_CONFUSIONS = 100_000_000
_TRUE_PER_SEEN = 3  # most shared error passes for truth, so only a part of it shows
_LEAST_CORRELATION, _MOST_CORRELATION = 0.05, 0.5  # an endless crowd is worth 20 voices, or 2

_STATE = {
    "frame_": "frame[c]",
    "source_names_": "text[s]",
    "remarks_": "text[s]",
    "reliabilities_": "number[s]",
    "confusions_": "distribution[s, c, c]",
    "typical_confusion_": "distribution[c, c]",
    "class_prior_": "distribution[c]",
    "pairs_": "<s[p, 2]",
    "dependence_": "share[p]",
    "correlation_": "share",
}


class LearntSources(BaseEstimator):
    """Learns each source's confusions, and which sources echo each other, from their agreement.

    >>> said = ["aabbaabb", "aabbaabb", "aabbaaba", "bbaabbaa"]
    >>> answers = Answers.of_labels([*range(8)] * 4, np.repeat([*"wxyz"], 8), [*"".join(said)])
    >>> model = LearntSources().fit(answers)
    >>> model.predict_mass(answers).decide()
    array([0, 0, 1, 1, 0, 0, 1, 1])
    >>> model.source_names_[model.reliabilities_.argmin()]
    'z'
    """

    source_names_: list[str]
    reliabilities_: Array
    """Each source's accuracy beyond chance, from 0 to 1."""
    confusions_: Array
    """Sources x true x said: the chance of each answer under each truth."""
    typical_confusion_: Array
    """The same for a source that the fit never saw."""
    remarks_: list[str]
    """For each source, a text such as "answers at random" or "copies ann", or an empty one."""
    pairs_: Array
    """The pairs of sources that agree more than their skill explains (p x 2)."""
    dependence_: Array
    """For each of those, the share of the expected disagreements that did not happen."""
    correlation_: float
    """The correlation of errors that the confidence allows for."""

    def __init__(
        self,
        *,
        shrinkage: Annotated[
            float,
            Parameter(
                "How many answers it takes before a source's own confusions count as much as "
                "its overall accuracy.",
                gt=0,
                advanced=True,
            ),
        ] = 10.0,
        correlation: Annotated[
            float | Literal["auto"],
            Parameter(
                "How far all sources err together on hard cases. More gives less confidence, "
                "and the same verdicts.",
                ge=0,
                le=1,
            ),
        ] = "auto",
        max_iter: parameters.MaxIter = 500,
        tol: Annotated[
            float,
            Parameter(
                "Stop when a case's probabilities change by at most this, on average.",
                label="Tolerance",
                ge=0,
                advanced=True,
            ),
        ] = 1e-4,
    ) -> None:
        self.shrinkage = shrinkage
        self.correlation = correlation
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, answers: Answers, y: Any = None) -> Self:
        """Learn the sources. ``y`` has each case's true position in the frame, or -1."""
        check_parameters(self)
        check_answers(answers)
        n, c = len(answers.source_names), len(answers.frame)
        if n * c * c > _MOST_CONFUSIONS:
            raise TooLargeError(
                f"{c:,} different labels are too many to learn the confusions of {n:,} sources."
            )
        known, panel = check_truths(y, answers), Panel(answers)
        if not len(panel.case):
            raise InputError("There are no answers to learn from.")
        solver = Solver(panel, known, self.shrinkage, self.max_iter, self.tol)
        fit = solver.solve()

        self.frame_, self.source_names_ = answers.frame, list(answers.source_names)
        self.confusions_ = fit.confusions.transpose(0, 2, 1).copy()
        self.typical_confusion_, self.class_prior_ = fit.typical.T.copy(), fit.prior
        self.reliabilities_ = reliabilities(fit.confusions, fit.prior)
        dependent = fit.dependence > 0
        self.pairs_, self.dependence_ = solver.pairs.sources[dependent], fit.dependence[dependent]
        copies, n_answers = self.dependence_ >= COPYING, np.diff(panel.voices_by_source.indptr)
        copied = originals(self.pairs_[copies], self.dependence_[copies], n_answers)
        labels = [str(label) for label in answers.frame]
        counts = panel.label_counts(fit.truths)
        self.remarks_ = remarks(counts, self.source_names_, labels, copied)
        if self.correlation == "auto":
            confusions, _ = shrunk_confusions(counts, self.shrinkage)
            seen = common_dependence(panel, confusions, fit.truths, copied == np.arange(n))
            self.correlation_ = min(_LEAST_CORRELATION + _TRUE_PER_SEEN * seen, _MOST_CORRELATION)
        else:
            self.correlation_ = float(self.correlation)
        self.n_iter_, self.converged_ = fit.n_iter, fit.converged

        if doubt := _why_unlearnt(panel, known, answers.source_names):
            warnings.warn(doubt, EvframeWarning, stacklevel=2)
        if not fit.converged:
            more = Remedy("Allow more steps", parameters={"max_iter": 4 * self.max_iter})
            message = Message(f"The fit had not settled by step {self.max_iter}.", more)
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict_mass(self, answers: Answers) -> MassArray:
        """Each case's masses, from its answers alone. Sources are matched by name."""
        panel, confusions, prior, weights = self._applied(answers)
        scores = panel.scores(panel.heard(weights), confusions, prior)
        n_voices = np.bincount(panel.voice_case, weights, panel.n_cases)[:, None]
        # n voices with correlation rho tell as much as n / (1 + (n - 1) rho) independent ones.
        scores /= 1 + self.correlation_ * np.maximum(n_voices - 1, 0)
        return case_masses(answers.frame, softmax(scores * (n_voices > 0), axis=1))

    def conflict(self, answers: Answers) -> Array:
        """For each case, the mean conflict between two of its answers, each discounted.

        Unlike the conflict of all at once, it does not tend to 1 as sources are added.
        """
        panel, confusions, prior, weights = self._applied(answers)
        n_voices = np.bincount(panel.voice_case, weights, panel.n_cases)
        trust = panel.share * weights[panel.voice] * reliabilities(confusions, prior)[panel.source]
        said, sets = csr_array(answers.said.masses), answers.said.focal_sets
        holds = csr_array(MassArray.logical(answers.frame, sets).contour())
        meet = (holds @ holds.T).astype(bool)

        def clash(masses: Any) -> Array:
            return masses.sum(axis=1) ** 2 - (masses @ meet).multiply(masses).sum(axis=1)

        trusts = csr_array((trust, (panel.case, panel.which)), (panel.n_cases, said.shape[0]))
        pooled = trusts @ said
        with_itself = np.bincount(panel.case, trust**2 * clash(said)[panel.which], panel.n_cases)
        n_pairs = np.maximum(n_voices * (n_voices - 1), 2)
        return np.clip((clash(pooled) - with_itself) / n_pairs, 0, 1)

    def from_state(self, state: Mapping[str, Any]) -> Self:
        """Become the model that was saved. A damaged state is refused."""
        return restore_state(self, state, _STATE)

    def _applied(self, answers: Answers) -> tuple[Panel, Array, Array, Array]:
        """The panel, with confusions, prior and voices' weights in the order of these answers."""
        check_is_fitted(self)
        check_answers(answers)
        classes = {label: k for k, label in enumerate(self.frame_)}
        if set(answers.frame) != set(classes):
            raise InputError(
                f"The answers are on {answers.frame!r}, but the sources were learnt on "
                f"{self.frame_!r}."
            )
        order = np.array([classes[label] for label in answers.frame])
        places = {name: s for s, name in enumerate(self.source_names_)}
        fitted = np.array([places.get(name, -1) for name in answers.source_names], dtype=np.intp)
        tables = np.concatenate([self.confusions_, self.typical_confusion_[None]])
        confusions = tables.transpose(0, 2, 1)[np.ix_(fitted, order, order)]

        here = np.full(len(tables), -1)
        here[fitted] = np.arange(len(fitted))
        present = (here[self.pairs_] >= 0).all(axis=1)
        panel = Panel(answers)
        weights = Pairs(panel, here[self.pairs_[present]]).weights(self.dependence_[present])
        return panel, confusions, self.class_prior_[order], weights


def _why_unlearnt(panel: Panel, known: Array, names: Sequence[str]) -> str:
    """Why the answers say too little of the sources, if they do."""
    if panel.n_classes == 1:
        return "Every answer is the same, so reliability cannot be learnt."
    if (known[panel.case] >= 0).any():
        return ""
    if (panel.source == panel.source[0]).all():
        name = names[panel.source[0]]
        return f"There is only one source, {name!r}, so its reliability is presumed, not learnt."
    compared = np.count_nonzero(panel.n_voices > 1)
    if compared == 0:
        return "No two sources answered the same case, so reliability is presumed, not learnt."
    if compared == 1:
        return "The sources share only one case, so their reliability is mostly presumed."
    one_answer = np.zeros(panel.n_cases, dtype=np.intp)
    one_answer[panel.case] = panel.which
    if (panel.which == one_answer[panel.case]).all():
        return "The sources never disagree, so they may be all reliable or all copies of one."
    if np.count_nonzero(np.bincount(panel.source)) == 2:
        return "With only two sources, agreement cannot show which is the more reliable."
    return ""
