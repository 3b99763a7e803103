"""Rating scales and two-valued codes: how they are noted and described."""

import numpy as np
import pytest

from evframe.prepare._features import Feature
from evframe.prepare._hints import hints
from evframe.prepare._ratings import rating_scales
from evframe.present.sets._groups import Portraits, described
from evframe.tables._reader import as_table

RNG = np.random.default_rng(0)
MOOD = RNG.normal(size=300)


def answers(lowest=1, highest=5, mood=MOOD):
    spread = (highest - lowest) / 4
    raw = (lowest + highest) / 2 + spread * (mood + RNG.normal(size=len(mood)))
    return raw.round().clip(lowest, highest)


def codes(highest=5):
    return RNG.integers(1, highest + 1, 300).astype(float)


def numbers(columns):
    return [Feature(name, "number", np.array(values, float)) for name, values in columns.items()]


@pytest.mark.parametrize(("lowest", "highest"), [(1, 4), (1, 5), (1, 7), (0, 10), (-3, 3)])
def test_answers_that_go_together_on_one_scale_are_ratings(lowest, highest):
    columns = {name: answers(lowest, highest) for name in ("food", "staff", "price")}
    columns["price"] = np.where(np.arange(300) % 9, lowest + highest - columns["price"], np.nan)
    columns |= {"age": 40 + 10 * MOOD, "floor": codes(8), "gender": codes(2)}
    assert rating_scales(numbers(columns)) == [(lowest, highest, ["food", "staff", "price"])]


@pytest.mark.parametrize(
    ("names", "rated"),
    [
        (["region", "channel", "operating unit"], []),
        (["Q1", "Q2", "q_3"], ["Q1", "Q2", "q_3"]),
        (["region", "JobSatisfaction", "stars"], ["JobSatisfaction", "stars"]),
    ],
)
def test_unrelated_small_numbers_are_ratings_only_by_their_names(names, rated):
    found = rating_scales(numbers({name: codes() for name in names}))
    assert [name for scale in found for name in scale.columns] == rated


def test_neither_ratings_nor_two_values_are_offered_as_codes():
    columns = {name: answers() for name in "abc"} | {"gender": codes(2), "zone": codes(4)}
    ratings, coded = hints(as_table(columns), numbers(columns), None)
    assert ratings == "Read as ratings from 1 to 5: 'a', 'b', 'c'."
    assert not ratings.remedies
    assert coded.remedies[0].spec == {"categories": ["zone"]}


def test_questions_with_the_same_words_share_one_note():
    words = ["never", "sometimes", "often", "always"]
    table = as_table({"a": words[::-1], "b": ["always", "never", "often", "never"]})
    (note,) = hints(table, [Feature.of_categories(column) for column in table], None)
    assert note == "Columns 'a', 'b' look ordered: never < sometimes < often < always."
    assert note.remedies[0].spec == {"orders": {"a": words, "b": ["never", "often", "always"]}}


def test_ratings_are_described_by_means_and_two_values_by_shares():
    columns = {"rating": [5, 5, 4, 3, 1, 2, 2, 4], "gender": [2, 2, 2, np.nan, 1, 1, 1, 2]}
    traits = Portraits(numbers(columns), np.arange(8) // 4, np.ones(8, bool)).traits(0)
    assert [trait.typical for trait in traits] == ["4.2", "2 (100%)"]
    assert described(traits) == (
        "Mostly gender = 2 (100%, against 25% in the rest); "
        "high rating (on average 4.2, against 2.2 in the rest)."
    )
