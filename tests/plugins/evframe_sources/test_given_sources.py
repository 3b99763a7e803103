"""Given reliabilities and a named rule, against combining each case on its own."""

import numpy as np
import pytest

import evframe
from evframe import EvframeWarning, Frame, InputError, MassArray, runs
from evframe.belief.combining import _combination
from evframe.learning import Answers
from evframe.plugin import CombinationRule
from evframe_sources import GivenSources, hooks

TRUST = {"ann": 0.9, "bob": 0.7, "cy": 0.4}
SPLIT = Answers.of_labels([0, 0], ["ann", "bob"], ["yes", "no"])


@pytest.mark.parametrize(
    "rule",
    ["dempster", "conjunctive", "disjunctive", "yager", "pcr6", "cautious", "mean", "murphy"],
)
def test_each_case_is_its_own_discounted_answers_combined(rule):
    rng = np.random.default_rng(0)
    said = MassArray.random(Frame([*"abc"]), 3, random_state=0)
    source, case = np.nonzero(rng.random((3, 40)) < 0.6)
    which = rng.integers(3, size=len(case))
    answers = Answers(case, source, which, said, 41, [*TRUST])
    model = GivenSources(rule, reliabilities=TRUST).fit(answers)
    masses, conflicts = model.predict_mass(answers), model.conflict(answers)
    assert masses[40].is_vacuous()
    for i in np.unique(case):
        own = [
            said[which[a]].discount([*TRUST.values()][source[a]]) for a in np.flatnonzero(case == i)
        ]
        assert masses[i].jousselme_distance(evframe.combine(own, rule)) < 1e-7
        assert conflicts[i] == pytest.approx(evframe.conflict(own))


def test_two_opposed_sources_give_dempsters_values():
    masses = GivenSources(reliabilities="ann=0.9, bob=0.5").fit(SPLIT).predict_mass(SPLIT)
    assert masses.singletons()[0] == pytest.approx([0.05 / 0.55, 0.45 / 0.55])


def test_a_sources_repeated_answers_count_once_as_their_mean():
    answers = Answers.of_labels([0, 0, 0, 1, 1], ["ann"] * 5, [*"aaaab"])
    masses = GivenSources(reliabilities=0.8).fit(answers).predict_mass(answers)
    assert masses.singletons() == pytest.approx(np.array([[0.8, 0], [0.4, 0.4]]))


@pytest.mark.parametrize("rule", ["dempster", "conjunctive"])
def test_total_conflict_costs_only_its_own_case(rule):
    answers = Answers.of_labels([0, 0, 1, 1, 2, 2, 3], [*"xyxyxyx"], [*"aaabbbb"])
    with pytest.warns(EvframeWarning, match="total conflict on case 2,"):
        masses = GivenSources(rule, reliabilities=1).fit(answers).predict_mass(answers)
    assert masses.singletons().tolist() == [[1, 0], [0, 0], [0, 1], [0, 1]]
    assert masses[1].is_vacuous()


@pytest.mark.parametrize(
    ("text", "expected"),
    [("0.8", [0.8, 0.8]), ("bob=0.7,ann=1", [1, 0.7]), ("bob=0.7,*=0.2", [0.2, 0.7])],
)
def test_reliabilities_can_be_typed(text, expected):
    _, algorithm = hooks.evframe_algorithms()
    (declared,) = (p for p in algorithm.parameters() if p.name == "reliabilities")
    model = GivenSources(reliabilities=declared.parse(text)).fit(SPLIT)
    assert model.reliabilities_.tolist() == expected


def test_a_stranger_gets_the_mean_reliability():
    model = GivenSources(reliabilities="ann=0.9,bob=0.5").fit(SPLIT)
    new = Answers.of_labels([0, 1], ["bob", "zed"], ["no", "yes"])
    assert model.predict_mass(new).singletons() == pytest.approx(np.array([[0.5, 0], [0, 0.7]]))


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"rule": "dempstr"}, "dempstr"),
        ({"reliabilities": 1.5}, "at most 1"),
        ({"reliabilities": "ann=90,bob=1"}, "of ann must be a number from 0 to 1"),
        ({"reliabilities": "ann"}, "not 'ann'"),
        ({"reliabilities": "ann=1,ann=0"}, "twice"),
        ({"reliabilities": "anne=1,bob=1"}, "given for anne"),
        ({"reliabilities": {"ann": 1}}, "No reliability is given for bob"),
    ],
)
def test_bad_parameters_are_refused_with_their_cause(parameters, cause):
    with pytest.raises(InputError, match=cause):
        GivenSources(**parameters).fit(SPLIT)


def test_pcr6_copes_with_many_labels():
    source, case = np.indices((8, 12)).reshape(2, -1)
    answers = Answers.of_labels(case, source, (case + (source == 0)) % 12)
    masses = GivenSources("pcr6").fit(answers).predict_mass(answers)
    assert masses.decide().tolist() == [*range(12)]


def test_a_case_that_the_rule_cannot_take_costs_only_itself():
    many = [f"s{k}" for k in range(40)]
    answers = Answers.of_labels([0] * 40 + [1], [*many, "s0"], ["yes", "no"] * 20 + ["yes"])
    with pytest.warns(EvframeWarning, match="cannot take case 1,"):
        masses = GivenSources("pcr6").fit(answers).predict_mass(answers)
    assert masses[0].is_vacuous()
    assert masses[1]["yes"] == pytest.approx(0.9)


def test_weights_reach_the_rule():
    model = GivenSources("mean", reliabilities=1, weights="ann=3,bob=1").fit(SPLIT)
    assert model.predict_mass(SPLIT)[0]["yes"] == pytest.approx(3 / 4)


def test_a_rules_own_parameters_are_passed_on(monkeypatch):
    def chosen(sources, place: int = 0):
        return sources[place]

    rule = CombinationRule("chosen", "One source", chosen)
    monkeypatch.setattr(_combination, "_load_rules", lambda: {"chosen": rule})
    sheet = {"case": [1], "ann": ["yes"], "bob": ["no"]}
    for place, label in enumerate(["yes", "no"]):
        result = runs.fuse(sheet, method="rule", parameters={"rule": "chosen", "place": str(place)})
        assert result.masses[0][label] == pytest.approx(0.9)
    with pytest.raises(InputError, match="has no parameter 'seat'"):
        runs.fuse(sheet, method="rule", parameters={"rule": "chosen", "seat": 1})
