"""Learnt sources, on simulated panels whose truth and faults are known."""

import itertools
import tracemalloc

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

import evframe
from evframe import EvframeWarning, Frame, InputError, MassArray, TooLargeError
from evframe.learning import Answers, Cancelled, listen_to_progress
from evframe_sources import LearntSources, hooks
from evframe_sources._masses import case_masses


def sheet(columns, labels="abc"):
    """Answers from a column of positions for each source; -1 is a blank."""
    table, frame = np.array([*columns.values()]), Frame([*labels])
    source, case = np.nonzero(table >= 0)
    said = MassArray.logical(frame, frame)
    return Answers(case, source, table[source, case], said, table.shape[1], [*columns])


def panel(skills, n=600, c=3, seed=0):
    """Each source knows the truth with the probability of its skill, and else guesses."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(c, size=n)
    columns = {
        f"s{s}": np.where(rng.random(n) < skill, truth, rng.integers(c, size=n))
        for s, skill in enumerate(skills)
    }
    return columns, truth


def accuracy(answers, truth, y=None):
    return np.mean(LearntSources().fit(answers, y).predict_mass(answers).decide() == truth)


@pytest.fixture(scope="module")
def fitted():
    return LearntSources().fit(sheet(panel([0.9, 0.7, 0.5, 0.5, 0.3], n=3000)[0]))


def test_reliabilities_and_confusions_are_those_simulated(fitted):
    skills = np.array([0.9, 0.7, 0.5, 0.5, 0.3])[:, None, None]
    assert fitted.reliabilities_ == pytest.approx(skills.ravel(), abs=0.04)
    assert fitted.confusions_ == pytest.approx(skills * np.eye(3) + (1 - skills) / 3, abs=0.06)
    assert fitted.remarks_ == [""] * 5


def test_a_confusion_has_the_truth_in_its_rows():
    columns, truth = panel([0.8, 0.8, 0.8])
    model = LearntSources().fit(sheet(columns | {"odd": np.where(truth == 0, 1, truth)}))
    assert model.confusions_[3, 0, 1] > 0.85 > 0.1 > model.confusions_[3, 1, 0]
    assert model.remarks_[3] == "answers b for a"


def test_one_expert_among_weak_sources_is_nearly_matched():
    panels = [panel([0.95, *[0.35] * 5], seed=seed) for seed in range(5)]
    losses = [np.mean(said["s0"] == truth) - accuracy(sheet(said), truth) for said, truth in panels]
    assert np.mean(losses) < 0.01
    assert max(losses) < 0.04


@pytest.mark.parametrize("seed", range(3))
def test_faulty_sources_are_named_and_sound_ones_are_not(seed):
    columns, _ = panel([0.5, 0.7, 0.7, 0.8, 0, 0.8], seed=seed)
    columns |= {"s5": np.array([1, 0, 2])[columns["s5"]], "x": columns["s0"], "y": columns["s0"]}
    columns |= {"stuck": np.full(600, 2), "rare": np.where(np.arange(600) < 4, 0, -1)}
    assert LearntSources().fit(sheet(columns)).remarks_ == [
        *[""] * 4,
        "answers at random",
        "swaps a and b",
        *["copies s0"] * 2,
        "always answers c",
        "few answers",
    ]


@pytest.mark.parametrize("n_copies", [2, 12])
@pytest.mark.parametrize("seed", range(3))
def test_copies_that_outvote_the_rest_cost_at_most_a_point(n_copies, seed):
    columns, truth = panel([0.3, 0.7, 0.7, 0.7], seed=seed)
    copies = {f"copy{k}": columns["s0"] for k in range(n_copies)}
    assert accuracy(sheet(columns | copies), truth) >= accuracy(sheet(columns), truth) - 0.01


def test_experts_among_guessers_are_not_taken_for_copies():
    columns, truth = panel([0.95] * 3 + [0] * 6)
    assert accuracy(sheet(columns), truth) > 0.98
    assert LearntSources().fit(sheet(columns)).remarks_[:3] == [""] * 3


def test_a_copy_adds_no_confidence_and_counts_in_full_when_alone():
    columns, _ = panel([0.6, 0.7, 0.7, 0.7])
    model = LearntSources().fit(sheet(columns | {"copy": columns["s0"]}))
    p = model.predict_mass(sheet({"copy": [0, 0, -1], "s0": [-1, 0, 0]})).pignistic()
    assert p[0] == pytest.approx(p[1])
    assert p[2] == pytest.approx(p[1])


def test_repeating_answers_changes_nothing():
    once = sheet(panel([0.5, 0.7, 0.8], n=100)[0])
    rows = np.concatenate([np.arange(len(once)), *[np.flatnonzero(once.source == 0)] * 3])
    often = Answers(once.case[rows], once.source[rows], once.which[rows], once.said, 100, "xyz")
    first, second = (LearntSources().fit(a).predict_mass(a).pignistic() for a in (once, often))
    assert second == pytest.approx(first, abs=1e-6)


def test_the_order_of_answers_and_sources_does_not_matter():
    columns, _ = panel([0.5, 0.6, 0.7, 0.8], n=100)
    both = sheet(columns), sheet(dict(reversed(columns.items())))
    first, second = (LearntSources().fit(a).predict_mass(a).pignistic() for a in both)
    assert second == pytest.approx(first, abs=1e-6)


def test_a_short_perfect_record_earns_less_than_a_long_one():
    columns, truth = panel([0.6] * 5)
    columns |= {"long": truth, "short": np.where(np.arange(600) < 3, truth, -1)}
    *_, long, short = LearntSources().fit(sheet(columns)).reliabilities_
    assert short < 0.85 < 0.93 < long


def test_known_truths_expose_a_majority_that_is_wrong():
    columns, truth = panel([0.8, 0.8, 0.8])
    answers = sheet({name: (column + 1) % 3 for name, column in columns.items()})
    assert accuracy(answers, truth) < 0.1
    assert accuracy(answers, truth, np.where(np.arange(600) < 120, truth, -1)) > 0.9


def test_known_truths_measure_a_lone_source():
    columns, truth = panel([0.5])
    model = LearntSources().fit(sheet(columns), truth)
    assert model.reliabilities_ == pytest.approx([0.5], abs=0.06)


def test_confidence_is_the_chance_of_being_right_for_independent_sources():
    columns, truth = panel([0.4, 0.5, 0.6, 0.5], n=4000)
    answers = sheet(columns)
    p = LearntSources(correlation=0).fit(answers).predict_mass(answers).pignistic()
    assert p.max(axis=1).mean() == pytest.approx(np.mean(p.argmax(axis=1) == truth), abs=0.03)


def test_sources_that_err_together_get_a_higher_correlation():
    hard = np.where(np.arange(600) % 3, 0.95, 0.1)
    together, apart = (LearntSources().fit(sheet(panel([s] * 7)[0])) for s in (hard, 0.67))
    assert together.correlation_ > apart.correlation_ + 0.1


def test_any_masses_count_by_their_plausibility_under_each_truth(fitted):
    said = MassArray.random(fitted.frame_, 2, random_state=0)
    answers = Answers(np.array([0, 0]), np.array([0, 1]), np.array([0, 1]), said, 1, ["s0", "s1"])
    product = fitted.class_prior_.copy()
    for s in range(2):
        product *= fitted.confusions_[s] @ said[s].contour()
    product **= 1 / (1 + fitted.correlation_)
    p = fitted.predict_mass(answers).pignistic()[0]
    assert p == pytest.approx(product / product.sum(), abs=0.005)


def test_sources_of_probabilities_are_ranked_and_their_copies_found():
    columns, truth = panel([0.9, 0.7, 0.7, 0.4], n=300)
    noise = np.random.default_rng(0).dirichlet(np.ones(3), (4, 300))
    p = 0.8 * np.eye(3)[np.array([*columns.values()])] + 0.2 * noise
    said = MassArray.bayesian(Frame([*"abc"]), np.concatenate([*p, p[3]]))
    source, case = np.indices((5, 300)).reshape(2, -1)
    answers = Answers(case, source, np.arange(1500), said, 300, [*"vwxyz"])
    model = LearntSources().fit(answers)
    assert model.reliabilities_[0] > model.reliabilities_[1] > model.reliabilities_[3]
    assert model.remarks_ == ["", "", "", "", "copies y"]
    assert accuracy(answers, truth) > 0.9


def test_sources_and_labels_are_matched_by_name(fitted):
    p = fitted.predict_mass(sheet({"s0": [0], "s4": [1]})).pignistic()
    turned = fitted.predict_mass(sheet({"s4": [1], "s0": [2]}, "cba")).pignistic()
    assert turned[:, ::-1] == pytest.approx(p)
    assert p.argmax() == 0


def test_a_stranger_is_trusted_between_the_best_and_the_worst(fitted):
    answers = sheet({"s0": [0, -1, -1], "new": [-1, 0, -1], "s4": [-1, -1, 0]})
    best, stranger, worst = fitted.predict_mass(answers).pignistic()[:, 0]
    assert best > stranger > worst > 1 / 3


def test_a_case_with_no_answer_or_an_empty_one_is_vacuous(fitted):
    frame = fitted.frame_
    said = MassArray.logical(frame, ["a", frame.omega, frozenset()])
    answers = Answers(np.arange(3), np.zeros(3, int), np.arange(3), said, 4, ["s0"])
    assert fitted.predict_mass(answers).is_vacuous().tolist() == [False, True, True, True]
    blank = sheet({"s0": [-1, -1], "s1": [-1, -1]})
    assert fitted.predict_mass(blank).is_vacuous().all()
    assert fitted.conflict(blank).tolist() == [0, 0]


def test_a_split_case_has_its_mass_on_the_disputed_set(fitted):
    masses = fitted.predict_mass(sheet({"x": [0], "y": [0], "z": [1], "w": [1]}))
    assert masses.mass({"a", "b"})[0] > 0.6


@pytest.mark.parametrize("c", [1, 2, 3, 6, 7, 200])
def test_nested_masses_keep_the_bet_with_at_most_six_sets_a_row(c):
    p = np.random.default_rng(c).dirichlet(np.full(c, 2 / c), 50)
    masses = case_masses(Frame(range(c)), p)
    assert masses.pignistic().max(axis=1) == pytest.approx(p.max(axis=1))
    assert (masses.decide() == p.argmax(axis=1)).all()
    assert masses.is_consonant().all()
    assert (masses.masses > 0).sum(axis=1).max() <= 6
    if c <= 6:
        assert masses.pignistic() == pytest.approx(p)


def test_conflict_is_the_mean_over_pairs_of_discounted_answers():
    model = LearntSources().fit(sheet(panel([0.9, 0.7, 0.5], n=300)[0]), None)
    model.dependence_[:] = 0
    said = MassArray.random(model.frame_, 3, random_state=1)
    answers = Answers(np.zeros(3, int), np.arange(3), np.arange(3), said, 1, model.source_names_)
    pairs = itertools.combinations(said.discount(model.reliabilities_), 2)
    assert model.conflict(answers) == pytest.approx([np.mean([*map(evframe.conflict, pairs)])])


@pytest.mark.parametrize(
    ("columns", "labels", "verdicts", "warning"),
    [
        ({"x": [0] * 30 + [1]}, "ab", [0] * 30 + [1], "only one source"),
        ({"x": [0], "y": [1], "z": [1]}, "ab", [1], "only one case"),
        ({"x": [0, 0], "y": [0, 0]}, "a", [0, 0], "Every answer is the same"),
        (dict.fromkeys("xyz", (0, 1, 2) * 20), "abc", [0, 1, 2] * 20, "never disagree"),
        (dict.fromkeys("xyz", (1,) * 20), "abc", [1] * 20, "never disagree"),
        ({"x": [0, -1], "y": [-1, 1]}, "ab", [0, 1], "No two sources"),
    ],
)
def test_too_little_to_learn_from_gives_the_plain_verdict(columns, labels, verdicts, warning):
    answers = sheet(columns, labels)
    with pytest.warns(EvframeWarning, match=warning):
        model = LearntSources().fit(answers)
    assert model.predict_mass(answers).decide().tolist() == verdicts
    assert np.isfinite([*model.reliabilities_, *model.conflict(answers)]).all()


def test_two_sources_cannot_be_ranked():
    with pytest.warns(EvframeWarning, match="only two sources"):
        LearntSources().fit(sheet(panel([0.9, 0.5])[0]))


def test_bad_input_is_refused_with_its_cause(fitted):
    answers = sheet({"x": [0, 1], "y": [0, 2]})
    with pytest.raises(InputError, match="each of the 2 cases"):
        LearntSources().fit(answers, [0])
    with pytest.raises(InputError, match=r"y\[1\] is 3"):
        LearntSources().fit(answers, [0, 3])
    with pytest.raises(InputError, match="not a list"):
        LearntSources().fit([[0, 1]])
    with pytest.raises(InputError, match="no answers"):
        LearntSources().fit(sheet({"x": [-1]}))
    with pytest.raises(InputError, match=r"answers\.case"):
        LearntSources().fit(Answers(*[np.array([1])] * 3, answers.said, 1, "xy"))
    with pytest.raises(InputError, match="were learnt on"):
        fitted.predict_mass(sheet({"s0": [0]}, "ax"))
    with pytest.raises(TooLargeError, match="500 different labels"):
        LearntSources().fit(Answers.of_labels(*[np.arange(500)] * 3))


def test_a_fit_can_be_cut_short_or_cancelled():
    answers = sheet(panel([0.5, 0.6, 0.7])[0])
    with pytest.warns(ConvergenceWarning, match="by step 2"):
        LearntSources(max_iter=2).fit(answers)

    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled), listen_to_progress(cancel):
        LearntSources().fit(answers)


def test_memory_is_far_below_cases_times_sources_even_with_a_busy_source():
    rng = np.random.default_rng(0)
    n_cases, n_sources = 30_000, 2000
    source = np.column_stack(
        [np.zeros(n_cases, int), rng.integers(1, n_sources, size=(n_cases, 2))]
    )
    truth = rng.integers(2, size=(n_cases, 1))
    label = np.where(rng.random(source.shape) < 0.9, truth, 1 - truth)
    answers = Answers.of_labels(np.repeat(np.arange(n_cases), 3), source.ravel(), label.ravel())
    tracemalloc.start()
    try:
        LearntSources().fit(answers).predict_mass(answers)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 2 * n_cases * n_sources


def test_the_example_has_a_careless_grader_and_a_copier():
    (example,) = hooks.evframe_datasets()
    columns = {
        name: ["ABCD".index(grade) if grade else -1 for grade in column]
        for name, column in example.load().items()
        if name != example.id
    }
    model = LearntSources().fit(sheet(columns, "ABCD"))
    remarks = {name: text for name, text in zip(columns, model.remarks_, strict=True) if text}
    assert remarks == {"Finn": "answers at random", "Gus": "copies Bea"}


def test_the_fitted_state_is_arrays_and_plain_values(fitted):
    state = {name: value for name, value in vars(fitted).items() if name.endswith("_")}
    assert all(isinstance(v, np.ndarray | Frame | list | float | int) for v in state.values())
    restored = LearntSources()
    vars(restored).update(state)
    answers = sheet({"s0": [0, 1], "s3": [2, 1]})
    assert restored.predict_mass(answers) == fitted.predict_mass(answers)
