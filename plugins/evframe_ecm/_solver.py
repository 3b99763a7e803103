"""One fit: its settings resolved, its starts compared, and its result."""

from __future__ import annotations

import operator
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from evframe import EvframeWarning, Frame, InputError, Message, Remedy
from evframe.learning import RowBlocks, check_cluster_count, choose_focal_sets, report_progress
from evframe_ecm import _automatic, _starts
from evframe_ecm._advice import advice, check_adaptive_size
from evframe_ecm._alternation import Alternation, Solution
from evframe_ecm._criterion import Criterion
from evframe_ecm._faults import loses_a_cluster
from evframe_ecm._neighbor_pairs import neighbor_pairs
from evframe_ecm._prototypes import Array, Prototypes, Span, Sums

SAMPLE_ROWS = 10_000
MOST_FOR_ALL_SETS = 5
"""With more clusters, the centres of most sets fall inside other clusters."""
MOST_SHARPENINGS = 5


class Solver:
    """One fit of ECM, or of a relative with another mass step, to ``rows``.

    ``settings`` holds ECM's parameters by name, as ``get_params()`` gives them; other entries are
    ignored. With ``delta=None`` the empty set is not focal. The ``frame`` defaults to 0..c-1.
    """

    rows: RowBlocks
    """The rows to fit."""
    sample: RowBlocks
    """Some of them, in memory; all, if they are few."""
    criterion: Criterion
    """ECM's objective, with every automatic setting resolved."""
    starts: list[Prototypes]
    """The prototypes to start from, the most promising first."""

    def __init__(
        self, rows: RowBlocks, settings: Mapping[str, Any], frame: Frame | None = None
    ) -> None:
        c, d, delta = settings["n_clusters"], rows.X.shape[1], settings["delta"]
        self._settings, self._n_jobs = settings, settings["n_jobs"] or -1
        given = None if isinstance(settings["init"], str) else _checked_init(settings["init"], c, d)
        # With given centres, nothing is left to chance.
        rng = _generator(settings["random_state"] if given is None else 0)
        self.rows, self.sample = rows, _sample(rows, max(SAMPLE_ROWS, 20 * c), rng)
        pool = _with_distinct_rows(self.sample.X, rows, c)
        frame = Frame(range(c)) if frame is None else frame
        held = max(rows.X.chunks[0]) if rows.lazy else len(rows)
        self._choose_sets = partial(
            choose_focal_sets, frame=frame, n_rows=held, empty=delta is not None
        )
        choice = settings["focal_sets"]
        self._without_pairs = _without_pairs(choice, frame)
        sets = self._choose_sets(choice if self._without_pairs is None else self._without_pairs)
        adaptive = settings["metric"] == "adaptive"
        if adaptive:
            check_adaptive_size(len(rows), d, c, len(sets))

        origin = np.partition(pool, len(pool) // 2, axis=0)[len(pool) // 2]
        pool = _checked_spread(pool, origin)
        if given is None:
            offsets = _starts.trimmed_starts(pool, c, settings["n_init"], rng)
        else:
            offsets = [given - origin]
        alpha, beta = settings["alpha"], settings["beta"]
        if isinstance(delta, str) or beta == "auto":
            settled = offsets[0] if given is None else _starts.trimmed_k_means(pool, offsets[0])[1]
            if isinstance(delta, str):
                delta = _automatic.OUTLIER_DISTANCES[delta](pool, settled)
            if beta == "auto":
                beta = _automatic.softness(pool, settled)
        if alpha == "auto":
            alpha = _automatic.ambiguity_penalty(beta)

        span = Span.of(rows.beside(), origin) if adaptive else None
        metrics = np.tile(np.eye(d), (c, 1, 1)) if adaptive else None
        self._first_starts = [Prototypes(origin, each, metrics) for each in offsets]
        self._first_sets = sets
        self._criterion_for = partial(
            Criterion, frame, delta=delta or np.inf, n_cells=len(rows) * d
        )
        self._alternation = partial(
            Alternation, span=span, max_iter=settings["max_iter"], tol=settings["tol"]
        )
        self._begin(alpha, beta)

    def _begin(self, alpha: float, beta: float) -> None:
        self.starts, self._awaits_pairs = [*self._first_starts], self._without_pairs is not None
        self.criterion = self._criterion_for(self._first_sets, alpha=alpha, beta=beta)

    @property
    def _loop(self) -> Alternation:
        return self._alternation(self.criterion.shares)

    def attempts(self, solve: Callable[[], tuple[Solution, Any]]) -> tuple[Solution, Any]:
        """The solution and masses of ``solve()``, which may use all the methods below.

        With ``beta="auto"``, a fit that loses a cluster is made again, nearer to k-means: with
        half of ``beta - 1``, and twice an automatic ``alpha``.
        """
        solution, masses = solve()
        if self._settings["beta"] != "auto":
            return solution, masses
        for _ in range(MOST_SHARPENINGS):
            if not loses_a_cluster(self.criterion, solution.prototypes, self.sample.X):
                break
            alpha, beta = self.criterion.alpha, self.criterion.beta
            if self._settings["alpha"] == "auto":
                alpha *= 2
            self._begin(alpha, _automatic.beta_above_one((beta - 1) / 2))
            solution, masses = solve()
        return solution, masses

    def add_pairs(self, mass_step: Callable[..., Sums] | None = None) -> None:
        """Complete ``"neighbors"`` or ``"borders"``, which begin with no pairs; else do nothing.

        The best solution of :meth:`screen` becomes the only start, and a new :attr:`criterion`
        gains the pairs of its neighbouring clusters.
        """
        if not self._awaits_pairs:
            return
        self._awaits_pairs, self.starts = False, [self.screen(mass_step).prototypes]
        sets = sorted(
            dict.fromkeys([*self.criterion.focal_sets, *neighbor_pairs(self.starts[0])]), key=len
        )
        labels = self.criterion.frame.labels
        sets = self._choose_sets([{labels[k] for k in A} for A in sets])
        self.criterion = self._criterion_for(
            sets, alpha=self.criterion.alpha, beta=self.criterion.beta
        )

    def solve(
        self,
        mass_step: Callable[..., Sums] | None = None,
        starts: Sequence[Prototypes] | None = None,
    ) -> Solution:
        """Run every start on the sample, and finish the best on all the rows.

        ``mass_step(prototypes, X, *columns)`` gives the sums of one block of rows. It defaults
        to ECM's, and ``starts`` to the solver's own.
        """
        starts = self.starts if starts is None else starts
        if len(self.sample) == len(self.rows):
            return self.screen(mass_step, starts)
        start = self.screen(mass_step, starts).prototypes if len(starts) > 1 else starts[0]
        return self.alternate(partial(_total, self.criterion, self.rows, mass_step), start)

    def screen(
        self,
        mass_step: Callable[..., Sums] | None = None,
        starts: Sequence[Prototypes] | None = None,
    ) -> Solution:
        """The first half of :meth:`solve`: the best solution on the sample."""
        run = partial(self._loop.run, partial(_total, self.criterion, self.sample, mass_step))
        starts = self.starts if starts is None else starts
        if len(starts) == 1:
            return run(starts[0])
        # NumPy's passes over few rows hold the interpreter's lock, so threads would not help.
        n_jobs = self._n_jobs if self.criterion.compiled else None
        return _best(Parallel(n_jobs, prefer="threads")(map(delayed(run), starts)))

    def alternate(
        self, mass_step: Callable[[Prototypes], Sums], start: Prototypes, *, accelerate: bool = True
    ) -> Solution:
        """Alternate ``mass_step(prototypes)``, which sums over all rows, with the prototype step.

        The last call of ``mass_step`` is at the solution's prototypes, unless ``accelerate`` lets
        it try steps that it may then discard. Turn that off if the mass step keeps a state.
        """
        return self._loop.run(mass_step, start, accelerate)

    def finish(self, estimator: Any, solution: Solution, masses: Any = None) -> None:
        """Set the estimator's fitted attributes, and give any warnings.

        ``masses`` is the final n x f table, if it is not that of ECM's mass step.
        """
        criterion, rows = self.criterion, self.rows.beside()
        # From the very numbers that are kept, so that predict_mass repeats these masses.
        final = Prototypes.at(solution.prototypes.centers, solution.prototypes.metrics)
        estimator.cluster_centers_, estimator.metrics_ = solution.prototypes.centers, final.metrics
        estimator.partition_ = criterion.partition(final, rows, masses)
        estimator.labels_ = criterion.labels(final, rows, estimator.partition_.masses)
        _, estimator.objective_, estimator.n_iter_, estimator.converged_ = solution
        estimator.beta_ = criterion.beta
        if () in criterion.focal_sets:
            estimator.alpha_, estimator.delta_ = criterion.alpha, criterion.delta
        if not solution.converged and self._loop.tol and solution.n_iter:
            message = Message(
                f"The clusters were still moving after {solution.n_iter} iterations.",
                Remedy("Allow more iterations", parameters={"max_iter": 10 * solution.n_iter}),
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        for message in advice(criterion, final, self.sample.X, self._loop.span, self._settings):
            warnings.warn(message, EvframeWarning, stacklevel=3)


def _without_pairs(choice: Any, frame: Frame) -> str | list[set[Any]] | None:
    """The sets to begin with, if this choice goes on to add the neighbouring pairs."""
    if not isinstance(choice, str):
        return None
    if choice == "borders":
        return [{label} for label in frame]
    many = len(frame) > MOST_FOR_ALL_SETS
    return "simple" if choice == "neighbors" or (choice == "auto" and many) else None


def _total(
    criterion: Criterion,
    rows: RowBlocks,
    mass_step: Callable[..., Sums] | None,
    prototypes: Prototypes,
) -> Sums:
    if mass_step is None:
        rows, mass_step = criterion._blocks_for(prototypes, rows.beside()), criterion.sums
    return reduce(operator.add, _reporting(rows.map(mass_step, prototypes)))


def _reporting(blocks: Iterator[Sums]) -> Iterator[Sums]:
    """The blocks' sums, with a chance to cancel during a long pass."""
    reported = time.monotonic()
    for sums in blocks:
        if time.monotonic() - reported > 0.25:
            report_progress(0)
            reported = time.monotonic()
        yield sums


def _best(solutions: Sequence[Solution]) -> Solution:
    """The first that is as good as any, so that rounding never chooses among equals."""
    least = min(solution.objective for solution in solutions)
    return next(each for each in solutions if each.objective <= least + 1e-5 * abs(least))


def _generator(random_state: Any) -> np.random.Generator:
    if not isinstance(random_state, int | np.integer | np.random.RandomState | None):
        raise InputError(
            f"random_state must be a whole number, a RandomState or None, not {random_state!r}."
        )
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))


def _sample(rows: RowBlocks, size: int, rng: np.random.Generator) -> RowBlocks:
    if len(rows) > size:
        return rows.take(np.sort(rng.choice(len(rows), size, replace=False)))
    return rows.take(np.arange(len(rows))) if rows.lazy else rows


def _with_distinct_rows(sample: Array, rows: RowBlocks, n_clusters: int) -> Array:
    """The sample, with any rare rows that it needs to hold as many distinct ones as clusters."""
    try:
        check_cluster_count(sample, n_clusters)
    except InputError:
        if len(sample) == len(rows):
            raise
        rare = np.unique(np.vstack([*rows.beside().map(_distinct, n_clusters)]), axis=0)
        if len(rare) < n_clusters:
            raise InputError(
                f"{len(rare)} distinct rows cannot form {n_clusters} clusters. "
                f"Ask for at most {len(rare)}."
            ) from None
        return np.vstack([sample, rare[:n_clusters]])
    return sample


def _distinct(most: int, X: Array) -> Array:
    return np.unique(X, axis=0)[:most]


def _checked_spread(X: Array, origin: Array) -> Array:
    with np.errstate(over="ignore"):
        centered = X - origin
    if (spread := np.abs(centered).max()) and not 1e-120 < spread < 1e120:
        raise InputError(
            f"The rows differ by up to {spread:.3g}, which is too "
            f"{'large' if spread > 1 else 'small'} to be squared. Scale the columns."
        )
    return centered


def _checked_init(init: Any, n_clusters: int, n_features: int) -> Array:
    wanted = f"init must be 'trimmed', or {n_clusters} centres of {n_features} numbers each"
    try:
        centers = np.array(init, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{wanted}, not {init!r}.") from None
    if centers.shape != (n_clusters, n_features):
        raise InputError(f"{wanted}, but it has the shape {centers.shape}.")
    if (bad := ~(np.abs(centers) < 1e150)).any():
        row, column = np.argwhere(bad)[0]
        raise InputError(f"{wanted}, but centre {row} holds {centers[row, column]}.")
    return centers
