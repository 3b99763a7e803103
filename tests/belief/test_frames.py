import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from evframe import Frame, InputError, MassFunction, Refinement, combine

SCENE = Frame(["grass", "road", "tree", "sky"])
HEIGHT = Refinement(SCENE, {"flat": {"grass", "road"}, "upright": "tree", "above": "sky"})
WEATHER, ROAD = Frame(["sun", "rain"], name="weather"), Frame(["dry", "wet"], name="road")
JOINT = Frame.product(WEATHER, ROAD)

labels = (
    st.text('ab|*\\{} ∅"\n1', max_size=4)
    | st.integers(0, 11)
    | st.tuples(st.just("|"), st.booleans())
)


@given(st.lists(labels, min_size=1, max_size=6, unique=True), st.data())
def test_any_subset_survives_its_text_form(names, data):
    frame = Frame(names)
    subset = frozenset(data.draw(st.sets(st.sampled_from(names))))
    assert frame.parse(frame.format(subset)) == subset
    m = MassFunction.simple(frame, subset, 0.25)
    assert MassFunction.from_json(m.to_json()) == m


def test_text_form():
    frame = Frame(["a", "b|c", "*", 1, "1", "C:\\data"])
    assert frame.format({"a", "b|c", "*"}) == r"a|b\|c|\*"
    assert (frame.format(frame.omega), frame.format(())) == ("*", "{}")
    assert frame.parse(" a | 1 ") == {"a", 1}
    assert frame.parse(r"\1|C:\data") == {"1", "C:\\data"}
    with pytest.raises(InputError, match="empty label"):
        frame.parse("a||1")


def test_a_tuple_label_is_a_singleton():
    frame = Frame(["a", "b", ("a", "b")])
    assert frame.subset(("a", "b")) == {("a", "b")}
    assert frame.subset(["a", "b"]) == {"a", "b"}


@pytest.mark.parametrize("labels", ["abc", [], [None], [float("nan")], [["a"]], 3])
def test_bad_frames(labels):
    with pytest.raises(InputError):
        Frame(labels)


def test_frames_are_values():
    assert Frame(np.arange(3)) == Frame([0, 1, 2]) != Frame([2, 1, 0])
    assert type(Frame(np.arange(3)).labels[0]) is int
    assert {pickle.loads(pickle.dumps(JOINT)), JOINT} == {JOINT}
    with pytest.raises(AttributeError):
        SCENE.labels = ()


def test_refine_and_coarsen():
    coarse = MassFunction(HEIGHT.coarse, {"flat": 0.7, ("flat", "above"): 0.3})
    fine = coarse.refine(HEIGHT)
    assert fine == MassFunction(SCENE, {("grass", "road"): 0.7, ("grass", "road", "sky"): 0.3})
    assert fine.coarsen(HEIGHT) == coarse
    straddling = MassFunction.logical(SCENE, {"road", "tree"})
    assert straddling.coarsen(HEIGHT)[{"flat", "upright"}] == 1


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"x": {"grass", "road"}, "y": {"road", "tree", "sky"}}, "'road' is in two parts"),
        ({"x": {"grass", "road"}}, "holds 'tree', 'sky'"),
        ({"x": SCENE.omega, "y": ()}, "no part to 'y'"),
    ],
)
def test_a_refinement_is_a_partition(parts, message):
    with pytest.raises(InputError, match=message):
        Refinement(SCENE, parts)


def test_sources_on_different_variables_chain():
    rule = MassFunction.simple(ROAD, "wet", 0.9).balloon(JOINT, given={"weather": "rain"})
    assert rule[JOINT.omega - {("rain", "dry")}] == 0.9
    pooled = combine([MassFunction.simple(WEATHER, "rain", 0.8), rule])
    assert pooled.frame == JOINT
    assert pooled.marginalize("road").isclose(MassFunction.simple(ROAD, "wet", 0.72))
    assert MassFunction.from_json(pooled.to_json()) == pooled


def test_ballooning_to_more_labels_undoes_conditioning():
    m = MassFunction.simple(Frame(["road", "grass"]), "road", 0.6).balloon(SCENE)
    assert m == MassFunction.simple(SCENE, {"road", "tree", "sky"}, 0.6)
    assert m.condition({"road", "grass"})["road"] == approx(0.6)


def test_different_frames_are_refused_with_the_way_out():
    m, flipped = MassFunction.simple(SCENE, "sky", 0.5), Frame(SCENE.labels[::-1])
    with pytest.raises(InputError, match=r"sources\[1\] on Frame.*extend"):
        combine([m, m.extend(flipped)])
    assert m.extend(flipped).contour().tolist() == [1, 0.5, 0.5, 0.5]
    with pytest.raises(InputError, match="'road' has two different frames"):
        combine([MassFunction.vacuous(ROAD), MassFunction.vacuous(Frame([0, 1], name="road"))])
