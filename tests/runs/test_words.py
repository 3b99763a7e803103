"""Text, the parts of a date, many categories and lists in a cell, through the jobs."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import adjusted_rand_score

from evframe import InputError, runs
from evframe.files import load_model, save_model
from evframe.runs import Preparer
from tests.tables import FILLERS, TOPICS, shoppers, tickets

FEW_TREES = {"n_trees": 10}
RNG = np.random.default_rng(0)
FIRST = ["Ann", "Bo", "Carlos", "Dara", "Eve", "Femi", "Gus", "Hana", "Ivan", "Jo", "Kim", "Lee"]
LAST = ["Smith", "van Dijk", "Okafor", "Tanaka", "Silva", "Novak", "Khan", "Meyer", "Rossi", "Li"]
PEOPLE = [f"{first} {last}" for first in FIRST for last in LAST]


def names_out(table, y=None, **options):
    return Preparer(expand=True, **options).fit(table, y).get_feature_names_out().tolist()


def labels_of(result):
    return result.to_pandas()["label"].to_numpy()


def random_words(n_rows):
    return [" ".join(RNG.choice([*FILLERS, *FIRST, *LAST], 7)).lower() for _ in range(n_rows)]


@pytest.fixture(scope="module")
def by_team():
    return runs.classify(tickets()[["message", "team"]], "team", parameters=FEW_TREES)


def test_a_table_of_texts_alone_is_classified(by_team):
    new = tickets(seed=1)
    assert np.mean(labels_of(runs.predict(by_team.model, new)) == new["team"]) > 0.97
    assert any("a saved model holds words" in note for note in by_team.notes)


def test_a_saved_model_answers_alike_and_one_row_as_among_others(by_team, tmp_path):
    save_model(tmp_path / "m", by_team.model)
    new, model = tickets(20, seed=2), load_model(tmp_path / "m")
    expected = runs.predict(by_team.model, new).confidence
    assert runs.predict(model, new).confidence == approx(expected)
    assert runs.predict(model, new.iloc[7]).confidence == approx(expected[7])


@pytest.mark.parametrize(
    "job",
    [
        lambda table: runs.cluster(table, 3, method="ecm", text=["team"]),
        lambda table: runs.classify(table, "team", method="dslogit", text=["reach by"]),
        lambda table: runs.regress(table, "minutes", text=["team"], parameters={"n_trees": 3}),
    ],
    ids=["cluster", "classify", "regress"],
)
def test_a_model_of_every_kind_of_column_is_saved_whole(job, tmp_path):
    fitted, new = job(tickets(90)), tickets(20, seed=1)
    save_model(tmp_path / "m", fitted.model)
    expected = runs.predict(fitted.model, new).to_pandas()
    assert runs.predict(load_model(tmp_path / "m"), new).to_pandas().equals(expected)
    assert sum("holds words" in note for note in fitted.notes) == 2


def test_a_blank_text_or_one_in_another_language_is_never_certain(by_team):
    texts = ["", "荷物がまだ届いていません", "wo bleibt denn eigentlich meine bestellte Ware"]
    found = runs.predict(by_team.model, {"message": texts}).to_pandas()
    assert "certain" not in found["status"].tolist()


def test_new_sentences_are_no_drift_but_another_language_is(by_team):
    assert not runs.predict(by_team.model, tickets(seed=3)).objections
    foreign = {"message": [f"wo bleibt meine Ware Nummer {k}" for k in range(100)]}
    assert "no familiar word" in runs.predict(by_team.model, foreign).objections[0]


def test_reasons_quote_the_word_that_decides(by_team):
    row = {"message": ["please help with the courier today"]}
    found = runs.predict(by_team.model, row, reasons=True).to_pandas()
    assert found["reasons"][0].startswith("for delivery: “courier” in message")


def test_a_script_with_no_spaces_is_text():
    themes = {"pay": ["退款", "发票", "扣费"], "ship": ["快递", "包裹", "延误"]}
    kinds = RNG.choice([*themes], 120)
    fillers = ["我的", "请问", "怎么", "今天", "还是"]
    words = ([*RNG.choice(themes[kind], 2), *RNG.choice(fillers, 3)] for kind in kinds)
    found = runs.cluster({"留言": ["".join(RNG.permutation(own)) for own in words]}, 2)
    assert adjusted_rand_score(kinds, found.labels) > 0.8


def test_clusters_are_found_by_their_words_and_described_by_them():
    table = tickets()
    found = runs.cluster(table[["message"]], 3)
    assert adjusted_rand_score(table["team"], found.labels) > 0.95
    typical = [set(group.traits[0].shares) for group in found.findings.groups]
    assert sorted(map(sorted, typical)) == sorted(map(sorted, TOPICS.values()))


@pytest.mark.slow
def test_random_words_change_no_cluster():
    table = shoppers(150).drop(columns="segment")
    noisy = runs.cluster(table.assign(comment=random_words(150)), 3)
    assert noisy.labels.tolist() == runs.cluster(table, 3).labels.tolist()
    assert any("count for nothing" in note for note in noisy.notes)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("name", PEOPLE),
        ("who", PEOPLE),
        ("contact", [f"{name.replace(' ', '.')}@example.org" for name in PEOPLE]),
        ("where", [f"{k} {name} Road, Upper Town" for k, name in enumerate(PEOPLE)]),
        ("ref", [f"ORD-{k * 7919:x}-EU" for k in range(120)]),
        ("key", [f"Order {k}" for k in range(120)]),
    ],
)
def test_names_addresses_and_codes_stay_out_unless_asked_for(header, cells):
    table = {header: cells, "x": RNG.normal(size=120)}
    assert header in Preparer(expand=True).fit(table).left_out_
    assert not Preparer(text=[header]).fit(table).left_out_


def test_texts_that_share_no_word_are_refused_for_that():
    texts = [f"{first}a {first}o" for first in FIRST]
    with pytest.raises(InputError, match="No two texts in 'note' share a word"):
        runs.cluster({"note": texts}, 2, text=["note"])


def test_a_column_is_not_both_text_and_categories():
    with pytest.raises(InputError, match="both text and categories"):
        runs.cluster(tickets(), 3, text=["message"], categories=["message"])


@pytest.mark.slow
def test_an_amount_is_learnt_from_a_word_the_hour_and_a_ticked_box():
    model = runs.regress(tickets(300), "minutes", parameters=FEW_TREES).model
    new = tickets(seed=1)
    errors = runs.predict(model, new).to_pandas()["estimate"] - new["minutes"]
    assert errors.std() < 4  # the least of the three effects has a deviation of 7
    at_night = new[:1].assign(opened=pd.Timestamp("2024-02-01 03:00"))
    reasons = runs.predict(model, at_night, reasons=True).to_pandas()["reasons"][0]
    assert "opened = 2024-02-01 03:00" in reasons.partition("lower")[0]


@pytest.mark.parametrize(
    ("cycle", "decides"),
    [
        ("hour", lambda when: when.hour < 9),
        ("weekday", lambda when: when.day_of_week > 4),
        ("season", lambda when: when.month < 4),
        (None, lambda when: when.minute < 30),
    ],
)
def test_a_date_gives_only_the_part_that_helps(cycle, decides):
    minutes = np.random.default_rng(1).integers(3 * 365 * 1440, size=400)
    when = pd.Timestamp("2021-01-01") + pd.to_timedelta(minutes, "min")
    parts = [f"at: {cycle} (cos)", f"at: {cycle} (sin)"] if cycle else []
    assert names_out({"at": when}, decides(when)) == ["at", *parts]


def test_midnight_lies_between_evening_and_morning():
    table = tickets(200)
    preparer = Preparer(expand=True).fit(table[["opened"]], table["opened"].dt.hour < 8)
    times = pd.to_datetime(["2024-02-01 23:00", "2024-02-02 01:00", "2024-02-02 13:00"])
    late, early, noon = preparer.transform({"opened": times})[:, 1:3]
    assert np.linalg.norm(late - early) == approx(2 * np.sin(np.pi / 12))
    assert noon == approx(-early)


@pytest.mark.parametrize("written", ["; ".join, "|".join, ", ".join, str, list, np.array])
def test_a_list_gives_a_flag_for_each_choice(written):
    lists = [cell.split("; ") for cell in tickets()["reach by"]]
    flags = Preparer(categories="keep", expand=True).fit_transform({"by": [*map(written, lists)]})
    assert flags.shape[1] == 3
    for choice in ("mail", "phone", "chat"):
        assert (flags[f"by: {choice}"] == "yes").tolist() == [choice in own for own in lists]


def test_a_town_and_its_land_are_no_list():
    places = RNG.choice(["Lyon, France", "Nice, France", "Bonn, Germany", "Ulm, Germany"], 80)
    assert all(name.startswith("place = ") for name in names_out({"place": places}))


def postcodes(n_rows, seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(200, size=n_rows)
    return pd.DataFrame(
        {
            "postcode": [f"P{code}" for code in codes],
            "by postcode": np.where(codes % 2, "odd", "even"),
            "by chance": rng.choice(["heads", "tails"], n_rows),
        }
    )


def test_every_one_of_many_categories_counts():
    table, new = postcodes(900, 0).drop(columns="by chance"), postcodes(300, 1)
    model = runs.classify(table, "by postcode", group="none", parameters=FEW_TREES).model
    assert np.mean(labels_of(runs.predict(model, new)) == new["by postcode"]) > 0.96


def test_pooled_categories_are_noted():
    table = postcodes(900, 0).assign(x=RNG.normal(size=900))
    notes = runs.cluster(table, 2, method="ecm").notes
    assert any("'postcode'" in note and "count as one" in note for note in notes)


def sales(days, seed=0):
    """They rise at weekends, and with the years."""
    rng, when = np.random.default_rng(seed), pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
    sold = 20 * (when.day_of_week > 4) + days / 100 + rng.normal(size=len(days))
    return pd.DataFrame({"day": when, "price": rng.normal(size=len(days)), "sold": sold})


def test_the_time_column_gives_its_weekday_but_never_its_trend(tmp_path):
    fitted = runs.regress(sales(np.arange(200)), "sold", time="day", parameters=FEW_TREES)
    save_model(tmp_path / "m", fitted.model)
    model, later = load_model(tmp_path / "m"), sales(np.arange(200, 270), seed=1)
    found = runs.predict(model, later, reasons=True)
    answers = found.to_pandas()
    assert (answers["estimate"] - later["sold"]).std() < 2  # the weekend's deviation is 9
    assert answers["reasons"][0].startswith("lower: day = 2024-07-19")
    assert not any("'day'" in text for text in (*found.notes, *found.warnings))
    in_years = runs.predict(model, later.assign(day=later["day"] + pd.Timedelta(weeks=200)))
    assert in_years.to_pandas()["estimate"].tolist() == answers["estimate"].tolist()
    assert fitted.spec.features == ("price",)


@pytest.mark.parametrize(("decides", "ignore"), [("price", []), ("sold", ["day"])])
def test_a_time_column_is_not_needed_in_new_rows_unless_it_gives_a_cycle(decides, ignore):
    table = sales(np.arange(120))
    table = table[["day", "price"]].assign(much=table[decides] > table[decides].quantile(0.7))
    fitted = runs.classify(table, "much", time="day", ignore=ignore, method="dslogit")
    assert fitted.model.features == ("price",)
