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
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from evframe import GRFN, EvframeWarning, InputError, MassArray, Message, Remedy, TooLargeError
from evframe.learning import (
    Amounts,
    Answers,
    Parameter,
    check_parameters,
    parameters,
    restore_state,
)
from evframe_sources._checks import check_amounts, check_answers, check_truths
from evframe_sources._confusions import TRUTHS_TO_RANK_TWO, reliabilities, shrunk_confusions
from evframe_sources._cross_fit import CrossFit, CrossSolution
from evframe_sources._dependence import COPYING, Pairs, common_dependence
from evframe_sources._doubt import barely, evened, ignorance_of, shared_error
from evframe_sources._grades import graded_reliabilities, habits, with_slips
from evframe_sources._marks import MARKERS_FORM, Markers, Marks, learn_markers
from evframe_sources._masses import case_masses
from evframe_sources._panel import Array, Panel
from evframe_sources._remarks import originals, remarks, remarks_on_scale
from evframe_sources._silence import silence_scores, spoken
from evframe_sources._solver import Solver

_MOST_CONFUSIONS = 100_000_000
_TRUE_PER_SEEN = 3  # most shared error passes for truth, so only a part of it shows
_LEAST_CORRELATION, _MOST_CORRELATION = 0.05, 0.5  # an endless crowd is worth 20 voices, or 2
_CAUTION = 1.03
"""Scores are divided by this, since the confusions are estimates and the promise has no slack."""
_HALF_A_GRADE = 0.5
_AT_RANDOM = (
    "The sources agree no more than chance would have them, so no case can be certain. Only known "
    "truths can show whether any of them is sound."
)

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
_CROSSED = {
    "boldest_": "positive[s]",
    "n_checked_": "nonnegative[s]",
    "one_label_": "flag[s]",
    "telling_": "<s[t]",
    "speaking_rates_": "share[t, c]",
    "rivals_": "<s[_]",
    "at_random_": "flag",
    "leniency_": (None, "number[s]"),
    "spread_": (None, "nonnegative[s]"),
}
_STATE_OF_AMOUNTS = {
    "source_names_": "text[s]",
    "remarks_": "text[s]",
    "reliabilities_": "share[s]",
    "leniency_": "number[s]",
    "spread_": "positive[s]",
    "markers_": MARKERS_FORM,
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
            float | Literal["auto"],
            Parameter(
                "How many answers it takes before a source's own confusions count as much as "
                "its overall accuracy. With auto, held-out cases choose how much to learn.",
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

    def fit(self, answers: Answers | Amounts, y: Any = None) -> Self:
        """Learn the sources. ``y`` has each case's true position in the frame, or -1.

        For amounts it has each case's true amount, or NaN.
        """
        self._fit(answers, y)
        return self

    @available_if(lambda self: self.shrinkage == "auto")
    def fit_predict_mass(self, answers: Answers, y: Any = None) -> MassArray:
        """Fit, and judge each case by confusions that were learnt without it, or its truth."""
        check_answers(answers)
        solver, fit = self._fit(answers, y)
        weights = solver.pairs.weights(fit.dependence)
        scores = solver.alike_averaged(fit.scores)
        return self._masses(answers, solver.panel, scores, weights, np.arange(len(self.remarks_)))

    def predict_mass(self, answers: Answers) -> MassArray:
        """Each case's masses, from its answers alone. Sources are matched by name."""
        panel, confusions, prior, weights = self._applied(answers)
        fitted = self._places(answers)
        if not self._is_crossed:
            scores = panel.scores(panel.heard(weights), confusions, prior)
            return case_masses(answers.frame, self._chances(panel, scores, weights))
        panel.rescale(np.append(self.boldest_, 1)[fitted])
        confusions[np.append(self.one_label_, False)[fitted]] = 1 / panel.n_classes
        scores = panel.scores(panel.heard(weights), confusions, prior)
        if len(self.telling_):
            is_source = csr_array(fitted[:, None] == self.telling_, dtype=float)
            rates = self.speaking_rates_[:, self._order(answers)]
            scores += silence_scores(spoken(panel, np.arange(len(fitted))) @ is_source, rates)
        return self._masses(answers, panel, scores, weights, fitted)

    def predict_belief(self, answers: Amounts) -> GRFN:
        """Each case's amount, after a fit on amounts. Sources are matched by name."""
        check_is_fitted(self)
        if not hasattr(self, "markers_"):
            raise InputError("These sources were learnt on labels, not on amounts.")
        return Markers(**self.markers_).fuse(Marks.of(answers), self._places(answers))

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
        if "markers_" in state:
            return restore_state(self, state, _STATE_OF_AMOUNTS)
        return restore_state(self, state, _STATE | (_CROSSED if "pooling_" in state else {}))

    @property
    def _is_crossed(self) -> bool:
        return hasattr(self, "pooling_")

    def _fit(self, answers: Answers | Amounts, y: Any) -> Any:
        check_parameters(self)
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        if isinstance(answers, Amounts):
            return self._fit_amounts(answers, y)
        check_answers(answers)
        n, c = len(answers.source_names), len(answers.frame)
        if n * c * c > _MOST_CONFUSIONS:
            raise TooLargeError(
                f"{c:,} different labels are too many to learn the confusions of {n:,} sources."
            )
        known, panel = check_truths(y, answers), Panel(answers)
        if not len(panel.case):
            raise InputError("There are no answers to learn from.")
        solver: Solver
        if self.shrinkage == "auto":
            self.boldest_ = panel.boldest()
            panel.rescale(self.boldest_)
            solver = CrossFit(panel, answers, known, self.max_iter, self.tol)
        else:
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
        counted = copied == np.arange(n)
        if isinstance(solver, CrossFit):
            assert isinstance(fit, CrossSolution)
            self._keep_crossed(solver, fit, counts, copied)
        if self.correlation != "auto":
            self.correlation_ = float(self.correlation)
        elif isinstance(solver, CrossFit):
            self.correlation_ = shared_error(panel, fit, counted & ~self.one_label_, solver.ordered)
        else:
            confusions, _ = shrunk_confusions(counts, solver.shrinkage)
            seen = common_dependence(panel, confusions, fit.truths, counted)
            self.correlation_ = min(_LEAST_CORRELATION + _TRUE_PER_SEEN * seen, _MOST_CORRELATION)
        self.n_iter_, self.converged_ = fit.n_iter, fit.converged

        if doubt := self._doubt(panel, known):
            warnings.warn(doubt, EvframeWarning, stacklevel=3)
        if not fit.converged:
            more = Remedy("Allow more steps", parameters={"max_iter": 4 * self.max_iter})
            message = Message(f"The fit had not settled by step {self.max_iter}.", more)
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return solver, fit

    def _doubt(self, panel: Panel, known: Array) -> str:
        """What undermines the fit, if anything."""
        if self._is_crossed and self.at_random_:
            return _AT_RANDOM
        if self._is_crossed and len(self.rivals_) and _is_disputed(panel):
            return _of_two(self.rivals_, self.source_names_)
        return _why_unlearnt(panel, known, self.source_names_)

    def _keep_crossed(
        self, solver: CrossFit, fit: CrossSolution, counts: Array, copied: Array
    ) -> None:
        self.pooling_, self.n_checked_ = fit.pooling._asdict(), counts.sum(axis=(1, 2))
        self.at_random_ = solver.shows_no_skill(fit)
        self.rivals_ = solver.rivals(self.reliabilities_, self.n_checked_, copied)
        self.one_label_, self.telling_ = solver.one_label, solver.telling
        self.speaking_rates_, labels = fit.rates, [*map(str, self.frame_)]
        if solver.ordered:
            self.leniency_, self.spread_, blind = habits(counts, solver.tied)
            self.reliabilities_ = graded_reliabilities(self.spread_, blind, fit.prior)
            self.remarks_ = remarks_on_scale(
                self.source_names_,
                copied,
                self.n_checked_,
                self.leniency_,
                self.spread_,
                blind,
                _HALF_A_GRADE,
            )
            self.spread_ = with_slips(self.spread_, blind, len(labels))
        for source in np.flatnonzero(self.one_label_):
            label = counts[source].sum(axis=1).argmax()
            self.confusions_[source] = np.eye(len(labels))[label]
            if source in self.telling_:
                fired = fit.rates[np.searchsorted(self.telling_, source)] * fit.prior
                precision, chance = fired[label] / fired.sum(), fit.prior[label]
                self.reliabilities_[source] = max((precision - chance) / (1 - chance), 0)
                self.remarks_[source] = f"answers {labels[label]} or nothing"
        for source in self.telling_[~self.one_label_[self.telling_]]:
            quietest = labels[fit.rates[np.searchsorted(self.telling_, source)].argmin()]
            parts = self.remarks_[source], f"abstains most on {quietest}"
            self.remarks_[source] = "; ".join(filter(None, parts))
        if self.at_random_:
            self.reliabilities_[:] = 0

    def _fit_amounts(self, answers: Amounts, y: Any) -> None:
        marks, truth = Marks.of(answers), check_amounts(y, answers)
        markers, blind, copied = learn_markers(marks, truth)
        self.markers_, self.source_names_ = markers._asdict(), list(answers.source_names)
        self.leniency_, self.spread_ = markers.leniency[:-1], markers.spread[:-1]
        self.reliabilities_ = markers.reliabilities()
        n_answers = np.bincount(marks.source, minlength=marks.n_sources)
        self.remarks_ = remarks_on_scale(
            self.source_names_,
            copied,
            n_answers,
            self.leniency_,
            self.spread_,
            blind,
            float(markers.spread[-1]) / 2,
        )
        if marks.n_voices.max() < 2:
            text = "No two sources answered the same case, so their precision cannot be learnt."
            warnings.warn(text, EvframeWarning, stacklevel=4)
        elif np.count_nonzero(n_answers) == 2 and (~np.isnan(truth)).sum() < TRUTHS_TO_RANK_TWO:
            text = (
                "With only two sources, agreement cannot show which is the more precise, or which "
                "is too high. Each estimate lies midway between them."
            )
            warnings.warn(text, EvframeWarning, stacklevel=4)

    def _chances(self, panel: Panel, scores: Array, weights: Array) -> Array:
        n_voices = np.bincount(panel.voice_case, weights, panel.n_cases)[:, None]
        # n voices with correlation rho tell as much as n / (1 + (n - 1) rho) independent ones.
        scores = scores / (1 + self.correlation_ * np.maximum(n_voices - 1, 0))
        is_told = (n_voices > 0) | (self._is_crossed and len(self.telling_) > 1)
        return softmax(scores * is_told, axis=1)

    def _masses(
        self, answers: Answers, panel: Panel, scores: Array, weights: Array, fitted: Array
    ) -> MassArray:
        """``fitted`` is where each of these sources stood in the fit, or -1."""
        p = self._chances(panel, scores / _CAUTION, weights)
        typical = reliabilities(self.typical_confusion_.T[None], self.class_prior_)
        trust = np.append(self.reliabilities_, typical)[fitted]
        checked = np.append(self.n_checked_, 0)[fitted]
        ignorance = ignorance_of(panel, weights, trust, checked)
        if self.at_random_:
            p, ignorance = barely(panel.votes(panel.heard(weights))), np.ones(len(p))
        elif len(self.rivals_):
            is_rival = np.isin(fitted, self.rivals_)[panel.voice_source]
            votes = panel.votes(panel.heard(weights * is_rival))
            is_heard = np.bincount(panel.voice_case, is_rival, len(p)) > 1
            is_split = is_heard & (votes.max(axis=1) < 1 - 1e-6)
            p[is_split], ignorance[is_split] = evened(p[is_split], votes[is_split]), 1
        return case_masses(answers.frame, p, ignorance, runs=hasattr(self, "leniency_"))

    def _places(self, answers: Answers | Amounts) -> Array:
        places = {name: s for s, name in enumerate(self.source_names_)}
        return np.array([places.get(name, -1) for name in answers.source_names], dtype=np.intp)

    def _order(self, answers: Answers) -> Array:
        classes = {label: k for k, label in enumerate(self.frame_)}
        if set(answers.frame) != set(classes):
            raise InputError(
                f"The answers are on {answers.frame!r}, but the sources were learnt on "
                f"{self.frame_!r}."
            )
        return np.array([classes[label] for label in answers.frame])

    def _applied(self, answers: Answers) -> tuple[Panel, Array, Array, Array]:
        """The panel, with confusions, prior and voices' weights in the order of these answers."""
        check_is_fitted(self)
        if hasattr(self, "markers_"):
            raise InputError("These sources were learnt on amounts. Use predict_belief.")
        check_answers(answers)
        order, fitted = self._order(answers), self._places(answers)
        tables = np.concatenate([self.confusions_, self.typical_confusion_[None]])
        confusions = tables.transpose(0, 2, 1)[np.ix_(fitted, order, order)]

        here = np.full(len(tables), -1)
        here[fitted] = np.arange(len(fitted))
        present = (here[self.pairs_] >= 0).all(axis=1)
        panel = Panel(answers)
        weights = Pairs(panel, here[self.pairs_[present]]).weights(self.dependence_[present])
        return panel, confusions, self.class_prior_[order], weights


def _is_disputed(panel: Panel) -> bool:
    one_answer = np.zeros(panel.n_cases, dtype=np.intp)
    one_answer[panel.case] = panel.which
    return bool((panel.which != one_answer[panel.case]).any())


def _of_two(rivals: Array, names: Sequence[str]) -> str:
    who = "With only two sources"
    if len(names) > 2:
        speakers = ", ".join(names[source] for source in rivals)
        who = f"Only two independent sources tell anything ({speakers}). With only two"
    return (
        f"{who}, agreement cannot show which is the more reliable, so their disagreements stay in "
        f"doubt. A third source, or {TRUTHS_TO_RANK_TWO} known truths, would tell."
    )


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
    if not _is_disputed(panel):
        return "The sources never disagree, so they may be all reliable or all copies of one."
    if np.count_nonzero(np.bincount(panel.source)) == 2 and not panel.is_anonymous:
        return "With only two sources, agreement cannot show which is the more reliable."
    return ""
