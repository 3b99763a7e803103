"""Example tables."""

from typing import Any

import numpy as np

FAMILIES = ("Alder", "Birch", "Cedar", "Damson")


def gene_families() -> dict[str, Any]:
    """Dissimilarities between mutated copies of four made-up genes, two hybrids and a stray."""
    random, length, copies = np.random.default_rng(0), 300, 15
    ancestors = random.integers(4, size=(len(FAMILIES) + 1, length))
    halves = np.arange(length) < length // 2
    hybrids = [np.where(halves, *ancestors[:2]), np.where(halves, *ancestors[2:4])]
    genes = np.vstack([ancestors[:-1].repeat(copies, axis=0), *hybrids, ancestors[-1]])
    mutated = random.random(genes.shape) < random.uniform(0.02, 0.2, size=(len(genes), 1))
    genes = np.where(mutated, random.integers(4, size=genes.shape), genes)
    differences = (genes[:, None] != genes).sum(axis=2)
    families = [*np.repeat(FAMILIES, copies).tolist(), "Hybrid", "Hybrid", "Stray"]
    names = [f"{family} {k + 1}" for family in FAMILIES for k in range(copies)]
    names += ["Alder-Birch hybrid", "Cedar-Damson hybrid", "Stray"]
    return {"gene": names, **dict(zip(names, differences, strict=True)), "family": families}
