"""The tables of the bundled examples. They are generated: no row is a real person or home."""

from __future__ import annotations

from typing import Any

import numpy as np

_PURPOSES = {
    "car": (0.27, 11_000, -0.3),
    "debt consolidation": (0.31, 13_000, 0.5),
    "home improvement": (0.2, 9_000, -0.2),
    "education": (0.12, 6_000, 0.0),
    "small business": (0.1, 18_000, 1.0),
}
"""Each one's share of the loans, usual amount, and effect on the risk."""


def loans(n_rows: int = 800) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    shares, usual, added_risk = np.transpose(list(_PURPOSES.values()))
    purpose = rng.choice(len(shares), n_rows, p=shares)
    age = np.minimum(21 + rng.gamma(3.2, 6, n_rows), 74).round()
    work = rng.choice(["salaried", "self-employed", "temporary"], n_rows, p=[0.66, 0.19, 0.15])
    work = np.where(age >= 66, "retired", work)
    years = np.minimum(rng.exponential(np.where(work == "temporary", 1, 7)), age - 19).round()
    income = rng.lognormal(10.3 + 0.012 * np.minimum(age, 55) - 0.35 * (work == "temporary"), 0.4)
    means = rng.normal(age / 25 + np.log(income / 50_000), 0.7)
    home = np.array(["rents", "mortgage", "owns"])[np.digitize(means, [1.3, 2.4])]
    amount = usual[purpose] * (income / 50_000) ** 0.4 * rng.lognormal(0, 0.5, n_rows)
    months = np.array([24, 36, 48, 60])[
        np.digitize(amount * rng.lognormal(0, 0.3, n_rows), [6e3, 12e3, 18e3])
    ]
    care = rng.normal(size=n_rows)
    score = np.clip(670 + 60 * care + age - 40 + rng.normal(0, 15, n_rows), 300, 850).round()
    late = rng.poisson(np.exp(-0.9 - 0.9 * care))

    burden = 12 * amount / months / income
    risk = (
        -3.3
        - 2.0 * care
        + 0.6 * np.minimum(late, 4)
        + 2.4 * np.log(burden / 0.07)
        + added_risk[purpose]
        + 1.6 * (work == "temporary")
        + 0.7 * (home == "rents")
        - 0.08 * years
    )
    defaulted = risk + rng.logistic(size=n_rows) > 0

    def with_blanks(values: Any, chance: Any) -> Any:
        return np.where(rng.uniform(size=n_rows) < chance, np.nan, values)

    return {
        "loan id": np.array([f"L-{number}" for number in 20_001 + np.arange(n_rows)]),
        "age": age.astype(int),
        "employment": work,
        "years in job": with_blanks(years, np.where(work == "retired", 1, 0.04)),
        "income": with_blanks(income.round(-2), np.where(work == "self-employed", 0.2, 0.03)),
        "home": home,
        "credit score": with_blanks(score, np.where(age < 26, 0.3, 0.03)),
        "late payments": late,
        "purpose": np.array(list(_PURPOSES))[purpose],
        "amount": amount.round(-2).astype(int),
        "months": months,
        "outcome": np.where(defaulted, "defaulted", "repaid"),
    }


def flats(n_rows: int = 600) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    districts = {"harbour": 1.35, "old town": 1.2, "university": 1.0, "north": 0.85, "outer": 0.7}
    district = rng.choice(len(districts), n_rows, p=[0.1, 0.2, 0.25, 0.25, 0.2])
    area = rng.lognormal(4.15, 0.4, n_rows).round()
    built = np.where(district == 1, 1890, 1975) + rng.integers(-20, 48, n_rows)
    minutes = rng.gamma(2, 3 + 2 * (district == 4), n_rows).round() + 1
    state = rng.choice(3, n_rows, p=[0.15, 0.55, 0.3])
    balcony = rng.uniform(size=n_rows) < 0.45
    worth = 30 * area**0.85 * np.array(list(districts.values()))[district]
    worth *= np.array([0.8, 1, 1.15])[state] * np.exp(0.05 * balcony - 0.008 * minutes)
    rent = worth * rng.lognormal(0, np.where(state == 0, 0.14, 0.04))
    return {
        "flat id": np.array([f"F-{number}" for number in 1001 + np.arange(n_rows)]),
        "district": np.array(list(districts))[district],
        "area": area.astype(int),
        "rooms": np.maximum(area / 28 + rng.normal(0, 0.4, n_rows), 1).round().astype(int),
        "built": np.where(rng.uniform(size=n_rows) < 0.06, np.nan, built),
        "minutes to transit": minutes.astype(int),
        "state": np.array(["needs work", "kept up", "renovated"])[state],
        "balcony": np.where(balcony, "yes", "no"),
        "rent": (5 * (rent / 5).round()).astype(int),
    }
