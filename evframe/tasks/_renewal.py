"""A model's correction and promise, learnt afresh from newly known answers."""

from __future__ import annotations

import numpy as np

from evframe._errors import InputError, counted, listed, percent
from evframe._messages import Message, Remedy
from evframe.belief import Frame
from evframe.belief._sets import Array
from evframe.doubt._promise import rows_needed
from evframe.doubt._splits import Splitter
from evframe.model._judge import HeldOut, Judge
from evframe.tasks._spec import RunSpec

_EASIER_RISKS = (0.02, 0.05, 0.1, 0.2, 0.3)


def usable_answers(classes: Array, truth: Array, frame: Frame, spec: RunSpec) -> Array:
    """The rows whose answer is known, and is one that the model can give."""
    strange, known = classes[(classes != "") & (truth < 0)], np.flatnonzero(truth >= 0)
    if len(strange) > spec.risk / 2 * (len(strange) + len(known)):
        raise InputError(
            f"Column {spec.target!r} has {counted(len(strange), 'answer')} that the model cannot "
            f"give: {listed(map(repr, sorted(set(strange))))}. It knows "
            f"{listed(repr(str(name)) for name in frame)}. Fit it again."
        )
    if len(known) < (needed := rows_needed(spec.risk, spec.assurance)):
        easier = [risk for risk in _EASIER_RISKS if rows_needed(risk, spec.assurance) <= len(known)]
        text = (
            f"It takes at least {needed} known answers to measure a risk of {percent(spec.risk)}, "
            f"and column {spec.target!r} has {len(known)}."
        )
        remedies = (Remedy(f"Accept {percent(risk)}", spec={"risk": risk}) for risk in easier[:1])
        raise InputError(Message(text, *remedies))
    return known


def rows_to_learn(splitter: Splitter, n_rows: int, spec: RunSpec) -> Array:
    """Whether each row may shape the judge. A guarantee keeps the others for its proof."""
    return splitter._set_aside(n_rows) if spec.assurance else np.ones(n_rows, dtype=bool)


def renewed(judge: Judge, held: HeldOut, learnt: Array, spec: RunSpec) -> Judge:
    """It keeps its class factors, so that no label changes."""
    factors = judge.correction.class_factors if judge.correction else None
    judge = judge.measured(held.take(learnt), spec.risk, spec.per_class, [factors])
    return judge.guaranteed(held.take(~learnt), spec.assurance) if spec.assurance else judge
