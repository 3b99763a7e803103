"""What drives an answer, and who needs attention."""

import numpy as np
import pandas as pd
import pytest

from evframe.files import as_table
from evframe.present._column_profiles import column_profiles, likely_target
from evframe.present._drivers import drivers
from evframe.present._review import Review
from evframe.runs import RunSpec, classify, regress
from tests.runs.test_regress import QUICK
from tests.tables import machines, tickets


def test_a_driver_quotes_the_share_in_its_highest_and_lowest_quarters():
    table = machines(400)
    columns = drivers(classify(table, "state", method="dslogit", folds=3).findings).columns
    rarer = table["state"].value_counts().idxmin()
    shares = (table["state"] == rarer).groupby(pd.qcut(table["heat"], 4), observed=True).mean()
    assert columns["column"][0] == "heat"
    assert columns["highest for"][0].endswith(f"({shares.max():.0%})")
    assert columns["lowest for"][0].endswith(f"({shares.min():.0%})")


@pytest.mark.slow
def test_a_driver_may_be_a_word_a_ticked_box_or_the_hour():
    columns = drivers(regress(tickets(300), "minutes").findings).columns
    highest = {
        k: v.rpartition(" (")[0]
        for k, v in zip(columns["column"], columns["highest for"], strict=True)
    }
    assert (highest["message"], highest["reach by"]) == ("“refund”", "“phone”")
    assert highest["opened"] in ("0:00 to 3:00", "3:00 to 6:00")


def test_grades_that_are_digits_are_decided_by_their_own_keys():
    x = np.random.default_rng(0).uniform(1.5, 5.5, 200)
    table = pd.DataFrame({"x": x, "stars": x.round().astype(int)})
    review = Review(classify(table, "stars", method="eknn", folds=2).findings)
    assert [choice[:2] for choice in review.choices(0)] == [(k, k) for k in "2345"]


def test_an_accepted_estimate_cannot_be_read_as_thousands():
    table = pd.DataFrame({"x": np.linspace(1, 2, 60)}).assign(
        y=lambda t: t["x"] + 0.01 * np.sin(t.index)
    )
    review = Review(regress(table, "y", **QUICK).findings)
    accepted = {row: review.estimate_to_accept(row) for row in range(60)}
    final = review.final_columns(accepted)["final_answer"]
    np.testing.assert_allclose(final, review.result.labels, atol=5e-4)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"Attrition": ["Yes", "No"] * 20, "years": np.arange(40) % 17}, "Attrition"),
        ({"air": ["Y", "N"] * 20, "amount": np.arange(40) % 31 * 1000.5}, "amount"),
        ({"smoker": ["yes", "no"] * 20, "years": np.arange(40) % 17}, "smoker"),
    ],
)
def test_the_guessed_target(columns, expected):
    profiles, _ = column_profiles(as_table(pd.DataFrame(columns)), RunSpec("", job=True))
    assert likely_target(profiles) == expected
