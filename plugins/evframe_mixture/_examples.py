"""The bundled example."""

from __future__ import annotations

from typing import Any

import numpy as np

_CHANNELS = ("app", "store", "web")
_PLANS = ("basic", "none", "premium")
# Rows; typical age, orders a year, basket and percent bought on sale; channel and plan shares.
_SEGMENTS = (
    (200, (41, 22, 64, 22), (0.15, 0.25, 0.60), (0.75, 0.15, 0.10)),  # households
    (160, (27, 14, 29, 52), (0.75, 0.05, 0.20), (0.20, 0.78, 0.02)),  # bargain hunters
    (140, (63, 7, 47, 27), (0.03, 0.82, 0.15), (0.25, 0.70, 0.05)),  # occasional visitors
    (100, (46, 30, 118, 10), (0.35, 0.20, 0.45), (0.17, 0.03, 0.80)),  # big spenders
)
_STRANGERS = ((23, 210, 6, 97), (78, 1, 1450, 88), (35, 160, 890, 75), (84, 120, 5, 1))


def customers() -> dict[str, Any]:
    """A made-up shop's customers: four segments that overlap a little, and four strangers."""
    random = np.random.RandomState(0)
    numbers, channels, plans = [], [], []
    for size, (age, orders, basket, on_sale), channel_shares, plan_shares in _SEGMENTS:
        noise = random.normal(size=(4, size))
        odds = on_sale / (100 - on_sale) * np.exp(0.5 * noise[3])
        numbers.append(
            [
                age * np.exp(0.15 * noise[0]),
                orders * np.exp(0.3 * noise[1]),
                basket * np.exp(0.24 * noise[2] - 0.07 * noise[1]),
                100 * odds / (1 + odds),
            ]
        )
        channels += random.choice(_CHANNELS, size, p=channel_shares).tolist()
        plans += random.choice(_PLANS, size, p=plan_shares).tolist()
    table = np.hstack([*numbers, np.transpose(_STRANGERS)])
    channels += ["app", "web", "web", "app"]
    plans += ["premium", "none", "none", "basic"]
    for row in random.choice(600, 36, replace=False):
        table[0, row] = np.nan
    for row in random.choice(600, 18, replace=False):
        channels[row] = None
    order = random.permutation(len(plans))
    ages, counts, baskets, percents = table[:, order]
    return {
        "customer": [f"C{1001 + row}" for row in range(len(order))],
        "age": np.maximum(ages, 18).round(),
        "orders a year": counts.round(),
        "average basket": baskets.round(2),
        "percent on sale": percents.round(),
        "channel": [channels[row] for row in order],
        "loyalty plan": [plans[row] for row in order],
    }
