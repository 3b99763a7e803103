"""Series and DataFrames, whose labels decide wherever they name the frame."""

from __future__ import annotations

from typing import Any

from evframe._errors import InputError, unknown_name
from evframe.belief._frame import Frame


def in_frame_order(frame: Frame, values: Any, name: str) -> Any:
    """A Series by its index, or a DataFrame by its columns. A hypothesis left out gets 0."""
    if not hasattr(values, "reindex"):
        return values
    labels = values.axes[-1]
    if (places := _places(frame, labels, name)) is None:
        return values
    if -1 in places:
        raise unknown_name("label", labels[places.index(-1)], frame)
    renamed = values.set_axis(places, axis=values.ndim - 1)
    return renamed.reindex(range(len(frame)), axis=values.ndim - 1, fill_value=0)


def loss_in_frame_order(frame: Frame, loss: Any, name: str = "The loss table") -> Any:
    """Rows, and acts too if they name every hypothesis. Any others follow, in their own order."""
    for axis in (0, 1) if hasattr(loss, "columns") else ():
        places = _places(frame, loss.axes[axis], name) or []
        absent = [label for k, label in enumerate(frame) if k not in places]
        if places and absent and axis == 0:
            raise InputError(f"{name} has no row for {absent[0]!r}.")
        if not absent:
            order = sorted(range(len(places)), key=lambda i: (places[i] < 0, places[i]))
            loss = loss.take(order, axis=axis)
    return loss


def in_order_of_sets(frame: Frame, sets: list[list[int]], masses: Any) -> Any:
    """A DataFrame whose columns name these very sets, as ``a|b`` or ``m(a|b)``."""
    if not hasattr(masses, "columns") or _is_unlabelled(masses.columns):
        return masses
    texts = (str(name) for name in masses.columns)
    try:
        bare = (text[2:-1] if text[:2] == "m(" and text[-1] == ")" else text for text in texts)
        named = [frame._positions(frame.parse(text)) for text in bare]
    except InputError:
        return masses
    return (
        masses.take([*map(named.index, sets)], axis=1) if sorted(named) == sorted(sets) else masses
    )


def _places(frame: Frame, labels: Any, name: str) -> list[int] | None:
    """Each label's position in the frame, or -1; ``None`` if they name none of it."""
    if _is_unlabelled(labels):
        return None
    by_text = {str(label): k for k, label in enumerate(frame)}
    places = [frame.index(x) if x in frame else by_text.get(str(x), -1) for x in labels]
    named = [place for place in places if place >= 0]
    if len(set(named)) < len(named):
        raise InputError(f"{name} names {frame.labels[max(named, key=named.count)]!r} twice.")
    return places if named else None


def _is_unlabelled(labels: Any) -> bool:
    """pandas' own 0, 1, 2, which it gives where there are no labels."""
    return getattr(labels, "start", None) == 0 and getattr(labels, "step", None) == 1
