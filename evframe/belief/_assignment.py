"""The assignment problem. SciPy solves it too, but the algebra depends on NumPy alone."""

import numpy as np

from evframe.belief._sets import Array


def best_matching(gain: Array) -> Array:
    """The column for each row of a square table that maximises the total (Hungarian method)."""
    size, cost = len(gain), gain.max() - gain
    row_price, column_price = np.zeros(size), np.zeros(size + 1)
    owner = np.full(size + 1, -1)  # the last column is where each new row starts
    for row in range(size):
        owner[size], column = row, size
        slack, via = np.full(size, np.inf), np.zeros(size, dtype=int)
        reached = np.zeros(size + 1, dtype=bool)
        while owner[column] >= 0:
            reached[column] = True
            reduced = cost[owner[column]] - row_price[owner[column]] - column_price[:size]
            closer = ~reached[:size] & (reduced < slack)
            slack[closer], via[closer] = reduced[closer], column
            column = int(np.where(reached[:size], np.inf, slack).argmin())
            step = slack[column]
            row_price[owner[reached]] += step
            column_price[reached] -= step
            slack -= step
        while column != size:
            owner[column], column = owner[via[column]], via[column]
    return np.argsort(owner[:size])
