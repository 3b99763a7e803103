"""Generated tables like those that people bring to the jobs."""

import numpy as np
import pandas as pd


def shoppers(n_rows=300, seed=0):
    """Three overlapping segments, with an amount that has blanks, a category and a code."""
    rng = np.random.default_rng(seed)
    segment = rng.choice(3, n_rows, p=[0.45, 0.33, 0.22])
    usual = np.where(rng.random(n_rows) < 0.75, segment, rng.integers(3, size=n_rows))
    spend = np.exp(rng.normal(np.array([5.0, 3.6, 4.2])[segment], 0.45)).round(2)
    return pd.DataFrame(
        {
            "customer": [f"c{k:04}" for k in range(n_rows)],
            "age": rng.normal(np.array([42, 25, 66])[segment], 7).round(1),
            "spend": np.where(rng.random(n_rows) < 0.08, np.nan, spend),
            "visits": rng.poisson(np.array([9, 14, 6])[segment]),
            "channel": np.array(["store", "web", "phone"])[usual],
            "zone": rng.integers(1, 5, n_rows),
            "segment": np.array(["family", "student", "retired"])[segment],
        }
    )


def graders(n_cases=150, seed=0):
    """A wide sheet of four good graders and a careless one, with a few blanks."""
    rng, grades = np.random.default_rng(seed), np.array(["fail", "merit", "pass"], dtype=object)
    truth = rng.integers(3, size=n_cases)
    sheet = {"essay": [f"e{k:03}" for k in range(n_cases)]}
    for name, skill in {"g1": 0.85, "g2": 0.8, "g3": 0.75, "g4": 0.7, "careless": 0.1}.items():
        said = np.where(rng.random(n_cases) < skill, truth, rng.integers(3, size=n_cases))
        sheet[name] = np.where(rng.random(n_cases) < 0.05, None, grades[said])
    return pd.DataFrame({**sheet, "truth": grades[truth]})


def visits(n_groups=80, n_visits=5, seed=0, column="patient"):
    """Patients who come again, and look alike each time. Only x0 tells of a new one's outcome."""
    rng = np.random.default_rng(seed)
    traits, group = rng.normal(size=(n_groups, 4)), np.arange(n_groups).repeat(n_visits)
    is_ill = traits[:, 0] + rng.normal(size=n_groups) > 0
    X = traits[group] + 0.03 * rng.normal(size=(len(group), 4))
    frame = pd.DataFrame(X, columns=[f"x{k}" for k in range(4)])
    names = [f"p{seed}-{k}" for k in group]
    return frame.assign(**{column: names}, outcome=np.where(is_ill[group], "ill", "well"))


def machines(n_rows=600, seed=0, turn=0.0):
    """Heat tells most of a fault, and wear some. Through the days, that rule turns by ``turn``."""
    rng = np.random.default_rng(seed)
    heat, wear, noise = rng.normal(size=(3, n_rows))
    angle = 0.3 + turn * np.arange(n_rows) / n_rows
    is_faulty = np.cos(angle) * heat + np.sin(angle) * wear + 0.3 * rng.normal(size=n_rows) > 0
    return pd.DataFrame(
        {
            "heat": 60 + 8 * heat,
            "wear": 5 + wear,
            "noise": noise,
            "line": rng.choice(["east", "west", "north"], n_rows),
            "state": np.where(is_faulty, "faulty", "sound"),
        }
    )


TOPICS = {
    "billing": ["invoice", "refund", "charged", "payment"],
    "delivery": ["parcel", "courier", "late", "tracking"],
    "login": ["password", "locked", "account", "reset"],
}
FILLERS = ["my", "the", "please", "help", "is", "again", "today", "with", "still", "about"]


def tickets(n_rows=150, seed=0):
    """The words tell the team. The hour, a ticked box and one word tell the minutes."""
    rng = np.random.default_rng(seed)
    teams = rng.choice([*TOPICS], n_rows)
    words = [[*rng.choice(TOPICS[team], 3), *rng.choice(FILLERS, 4)] for team in teams]
    boxes = [rng.permutation(["mail", "phone", "chat"])[: rng.integers(1, 4)] for _ in teams]
    opened = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(90 * 24, size=n_rows), "h")
    minutes = 30 + 20 * (opened.hour.to_numpy() < 8) + rng.normal(size=n_rows)
    minutes += [
        15 * ("phone" in b) + 25 * ("refund" in w) for b, w in zip(boxes, words, strict=True)
    ]
    return pd.DataFrame(
        {
            "message": [" ".join(rng.permutation(own)) for own in words],
            "opened": opened,
            "reach by": ["; ".join(own) for own in boxes],
            "minutes": minutes.round(1),
            "team": teams,
        }
    )


HABITS = {"ann": (1, 0.4), "bob": (-1, 0.4), "cy": (0, 2), "di": (0.5, 0.5), "ed": (-0.5, 0.6)}
"""Each marker's leniency and noise."""


def markers(n_cases=150, seed=0, *, as_grades=False):
    """A wide sheet of marks around 60, or of grades from 1 to 7, with a column of truths."""
    rng, unit = np.random.default_rng(seed), 1 if as_grades else 5
    truth = rng.integers(1, 8, n_cases) if as_grades else rng.normal(60, 12, n_cases).round(1)
    sheet = {"essay": [f"e{k:03}" for k in range(n_cases)]}
    for name, habits in HABITS.items():
        said = (truth + unit * rng.normal(*habits, n_cases)).round().astype(int)
        sheet[name] = said.clip(1, 7) if as_grades else said
    return pd.DataFrame({**sheet, "truth": truth})
