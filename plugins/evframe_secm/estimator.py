"""Semi-supervised evidential c-means as a scikit-learn estimator."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from evframe import EvframeWarning, InputError
from evframe.learning import Parameter, RowBlocks, check_parameters, check_state
from evframe_ecm import ECM, Solution, Solver, parameters
from evframe_secm import _ranking
from evframe_secm._labels import Array, read_labels
from evframe_secm._solver import ROWS_PER_BLOCK, MassStep, aligned_starts

GAMMA_IN_ROW_COSTS = 5


class SECM(ECM):
    """Evidential c-means with labels on some rows (Antoine et al., IJAR, 2021).

    The labels pull their rows, and so the clusters, towards their classes. Clusters take the
    class names: ``partition_.frame.labels[k]`` is the name of cluster k.

    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> secm = SECM(2, random_state=0).fit(X, labels=["low", None, None, None, None, "high"])
    >>> secm.partition_.frame.labels[secm.labels_[1]]
    'low'
    """

    gamma_: float
    """The weight of a label that was used."""
    given_labels_: Array
    """Whether each row's label holds each cluster (n x c); all false for a row without one."""

    def __init__(
        self,
        n_clusters: parameters.NClusters = 3,
        *,
        gamma: Annotated[
            float | Literal["auto"],
            Parameter(
                "How strongly a label pulls its row. Auto follows the labels, "
                "unless the data clearly says otherwise.",
                label="Label weight",
                ge=0,
                le=1e250,
            ),
        ] = "auto",
        r: Annotated[
            float,
            Parameter(
                "How much a label favours its own class over a group of classes that holds it. "
                "With 0 it does not, which forgives wrong labels more.",
                label="Label strictness",
                ge=0,
                advanced=True,
            ),
        ] = 1.0,
        solver: Annotated[
            Literal["exact", "heuristic"],
            Parameter(
                "Exact finds the best shares for a labelled row. "
                "Heuristic is the published shortcut, and needs a softness of 2.",
                label="Solver",
                advanced=True,
            ),
        ] = "exact",
        alpha: parameters.Alpha = 1.0,
        beta: parameters.Beta = 2.0,
        delta: parameters.Delta = "auto",
        metric: parameters.Metric = "euclidean",
        focal_sets: parameters.FocalSets = "auto",
        init: parameters.Init = "trimmed",
        n_init: parameters.NInit = 5,
        max_iter: parameters.MaxIter = 500,
        tol: parameters.Tol = 1e-6,
        random_state: parameters.RandomState = None,
        n_jobs: parameters.NJobs = None,
    ) -> None:
        super().__init__(
            n_clusters,
            alpha=alpha,
            beta=beta,
            delta=delta,
            metric=metric,
            focal_sets=focal_sets,
            init=init,
            n_init=n_init,
            max_iter=max_iter,
            tol=tol,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.gamma = gamma
        self.r = r
        self.solver = solver

    def fit(self, X: Any, y: Any = None, *, labels: Any = None) -> Self:
        """Find the clusters. ``y`` is ignored, as by every clusterer.

        ``labels`` has one entry per row: ``None`` or NaN, a class name, or a set of names.
        """
        check_parameters(self)
        if self.solver == "heuristic" and self.beta not in (2, "auto"):
            raise InputError(
                f"The heuristic solver needs beta = 2, not {self.beta:g}. Use solver='exact'."
            )
        rows = RowBlocks.checked(self, X, reset=True, block_rows=ROWS_PER_BLOCK)
        if y is not None and labels is None:
            message = "SECM ignores y, and takes known classes as fit(X, labels=...)."
            warnings.warn(message, EvframeWarning, stacklevel=2)
        frame, allowed, codes = read_labels(labels, rows, self.n_clusters)
        rows = rows.beside(codes)
        settings = self.get_params() | ({"beta": 2} if self.solver == "heuristic" else {})
        solver = Solver(rows, settings, frame)
        solver.finish(self, *solver.attempts(lambda: self._solve(solver, allowed)))
        lines = np.vstack([allowed, np.zeros(len(frame), dtype=bool)])
        self.given_labels_ = rows.stack(_looked_up, lines, width=len(frame), dtype=bool)
        return self

    def from_state(self, state: Mapping[str, Any]) -> Self:
        """Become the model that was saved. A damaged state is refused."""
        check_state(state, {"partition_": "masses[n, c]", "given_labels_": "flag[n, c]"})
        return super().from_state(state)

    def _solve(self, solver: Solver, allowed: Array) -> tuple[Solution, Any]:
        if self.gamma == "auto":
            self.gamma_ = GAMMA_IN_ROW_COSTS * solver.screen().objective / len(solver.sample)
        else:
            self.gamma_ = float(self.gamma)
        if not len(allowed):
            solver.add_pairs()
            return solver.solve(), None

        def mass_step() -> MassStep:
            heuristic = self.solver == "heuristic"
            return MassStep(solver.criterion, allowed, self.gamma_, self.r, heuristic)

        if isinstance(self.init, str):
            solver.starts = aligned_starts(solver.rows, allowed, solver.starts)[: self.n_init]
        solver.add_pairs(mass_step().sums)
        step = mass_step()
        solution, width = solver.solve(step.sums), len(solver.criterion.focal_sets)
        return solution, solver.rows.stack(step.masses, solution.prototypes, width=width)

    def rows_to_label(self, count: int = 10) -> Array:
        """The positions of the unlabelled rows most worth labelling, best first.

        They have the smallest gap between their two largest pignistic probabilities.
        """
        check_is_fitted(self)
        return _ranking.lowest(_ranking.undecided, self.partition_, self.given_labels_, count)

    def contradicted_rows(self, X: Any, count: int | None = None) -> Array:
        """The positions of the rows whose label the data contradicts, the clearest first.

        ``X`` is the table that was fitted. Judged by its features alone, such a row has a more
        probable cluster than any in its label.
        """
        partition = self.predict_mass(X)
        if len(partition) != len(self.given_labels_):
            raise InputError(
                f"X has {len(partition):,} rows, but {len(self.given_labels_):,} were fitted."
            )
        return _ranking.lowest(_ranking.contradicted, partition, self.given_labels_, count)


def _looked_up(lines: Array, X: Array, codes: Array) -> Array:
    return lines[codes]
