"""What the pairs add to the time of ECM."""

from collections.abc import Iterator
from functools import partial

from benchmarks.growth.cecm import linked_blobs
from benchmarks.harness import Figure, cost, take_turns
from evframe_cecm import CECM
from evframe_ecm import ECM


def measure() -> Iterator[Figure]:
    X, pairs = linked_blobs(50_000)
    for beta, at_most in ((2, None), (1.5, 6)):
        ours, plain = take_turns(
            partial(CECM(4, beta=beta, random_state=0).fit, X, **pairs),
            partial(ECM(4, beta=beta, random_state=0).fit, X),
            repeats=9,
        )
        yield cost(
            f"CECM, 50,000 x 8, 5,000 pairs, beta = {beta}, against ECM", ours, plain, at_most
        )
