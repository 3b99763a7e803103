"""The CECM estimator."""

from __future__ import annotations

import warnings
from typing import Annotated, Any, Self

from evframe import EvframeWarning
from evframe.learning import Parameter, RowBlocks, check_features, check_parameters
from evframe_cecm._links import Array, Links, named
from evframe_cecm._solver import solve_with_links
from evframe_ecm import ECM, Solution, Solver, parameters


class CECM(ECM):
    r"""Constrained evidential c-means (Antoine and others, 2012).

    ECM, told that some pairs of rows share a cluster and that others do not. It minimises
    :math:`J_{ECM} + w \sum_{must} (1 - Bel_{ij}) + w \sum_{cannot} Pl_{ij}`, where
    :math:`Bel_{ij}` and :math:`Pl_{ij}` are the belief and plausibility that rows i and j share a
    cluster. The pairs are not binding: the data can outweigh one.

    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> cecm = CECM(2, random_state=0).fit(X, must_link=[(0, 2)], cannot_link=[(2, 3)])
    >>> len(cecm.violated_cannot_link_)
    0
    """

    pair_cost_: float
    """The weight :math:`w`: ``pair_weight`` times the mean cost of a row without the pairs."""
    violated_must_link_: Array
    """The must-link pairs whose rows have different labels (k x 2)."""
    violated_cannot_link_: Array
    """The cannot-link pairs whose rows have the same label (k x 2)."""

    def __init__(
        self,
        n_clusters: parameters.NClusters = 3,
        *,
        pair_weight: Annotated[
            float,
            Parameter(
                "How much breaking one pair costs, as a multiple of what a typical row costs. "
                "Lower it if some pairs may be wrong.",
                label="Pair weight",
                ge=0,
                le=1e9,
            ),
        ] = 10.0,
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
        self.pair_weight = pair_weight

    def fit(self, X: Any, y: Any = None, *, must_link: Any = None, cannot_link: Any = None) -> Self:
        """Cluster the rows of ``X``, given pairs that belong together or apart. ``y`` is ignored.

        Parameters
        ----------
        must_link, cannot_link
            Lists of pairs of row positions. A pair in both is an error. A cannot-link pair that a
            chain of must-links joins draws a warning, and the data decides which pair gives way.
        """
        check_parameters(self)
        X = check_features(self, X, reset=True)
        links = Links.checked(must_link, cannot_link, len(X))
        _warn_of_contradictions(links)
        solver = Solver(RowBlocks(X, n_jobs=self.n_jobs), self.get_params())

        def solve() -> tuple[Solution, Array | None]:
            solver.add_pairs()
            plain = solver.solve()
            self.pair_cost_ = self.pair_weight * plain.objective / len(X)
            if self.pair_weight and len(links.must) + len(links.cannot):
                return solve_with_links(solver, links, plain, self.pair_cost_)
            return plain, None

        solver.finish(self, *solver.attempts(solve))
        self.violated_must_link_, self.violated_cannot_link_, _ = links.violated_by(self.labels_)
        return self


def _warn_of_contradictions(links: Links) -> None:
    if len(pairs := links.contradictions()):
        chain = " - ".join(map(str, links.chain(*pairs[0])))
        warnings.warn(
            f"The pairs {named(pairs)} must be apart, but other pairs join the same rows, "
            f"as in {chain}.",
            EvframeWarning,
            stacklevel=3,
        )
