"""The file format: each record, its fields, and the form that each must have as it loads.

What a user or a plugin fills in is held only to what showing it needs, since it was saved as it
was given. An estimator's state is for its plugin to check, and a coding declares its own record.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from evframe._messages import Remedy
from evframe.archive._amount_records import AMOUNT_RECORDS
from evframe.archive._project import Project
from evframe.belief._mass_array import STATUS_RULES
from evframe.belief.line._nested import NestedIntervals
from evframe.disk._codec import Record, forms
from evframe.doubt._blank_patterns import BlankPatterns
from evframe.doubt._correction import Correction
from evframe.doubt._drift import Watch
from evframe.doubt._intervals import Intervals
from evframe.doubt._novelty import Novelty
from evframe.doubt._profile import Profile
from evframe.doubt._promise import Promise
from evframe.doubt._trials import Trials
from evframe.doubt._verdicts import Verdicts
from evframe.learning._forms import misfit
from evframe.model._amounts import AmountJudge
from evframe.model._judge import Judge
from evframe.model._model import Model
from evframe.plots import Bars, Image, Line, Listing, Plot, Points
from evframe.plugin._declarations import TaskName
from evframe.prepare._fences import Fences
from evframe.prepare._preparation import Preparation
from evframe.prepare._scaling import Scaling
from evframe.prepare.codings import CODINGS
from evframe.prepare.codings._coding import Coding, Form
from evframe.tables._sources import Source, SourceTable
from evframe.tables._table import Column, ReadOptions, Role, Table
from evframe.tasks._result import RunResult
from evframe.tasks._spec import RunSpec
from evframe.tasks.fuse._sources import SOURCES


def records() -> dict[type, Record]:
    return _RECORDS | AMOUNT_RECORDS | {coding: coding.record for coding in CODINGS}


def load_record(known: Mapping[type, Record], name: str, stored: Mapping[str, Any]) -> Any:
    """The object, whose own records are loaded already; or a ``ValueError`` that says where."""
    named = [(kind, record) for kind, record in known.items() if record.name == name]
    if not named:
        raise ValueError(f"it holds an unknown record, {name}")
    kind, record = next((kind, record) for kind, record in named if record.applies(stored))
    if unknown := stored.keys() - record.fields.keys():
        raise ValueError(f"its {name} has an unknown field, {min(unknown)}")
    loaded = kind(**{record.attributes.get(key, key): value for key, value in stored.items()})
    if (place := misfit(record.values(loaded), record.fields, {})) is not None:
        raise ValueError(f"its {name}{place} is not valid")
    if not record.agrees(loaded):
        raise ValueError(f"the parts of its {name} do not agree")
    return record.restored(loaded)


def _inner(kind: type, **fields: Any) -> tuple[Any, ...]:
    """``None``, or such an object, whose lengths must be those of the one that holds it."""
    return None, {"__class__": {kind}, **fields}


def _rises(values: Any) -> bool:
    return bool((np.diff(values) >= -1e-9).all())


def _model_agrees(model: Model) -> bool:
    preparation, judge = model._preparation, model._judge
    if judge and model._watch and len(model._watch.answers) != len(judge.names()):
        return False
    if preparation is None:
        return True
    if {coding.name for coding in preparation.codings} != set(model.features):
        return False
    if model._watch and not {each.name for each in model._watch.profiles} <= set(model.features):
        return False
    width = sum(coding.n_points for coding in preparation.codings)
    if isinstance(judge, AmountJudge) and judge.gauge and len(judge.gauge.center) != width:
        return False
    return not (judge and judge.novelty) or len(judge.novelty.center) == width


def _judge_agrees(judge: Judge) -> bool:
    places = judge.cluster_positions
    if places is not None and len(set(places)) < len(places):
        return False
    factors = judge.correction.class_factors if judge.correction else None
    if factors is not None and len(factors) != len(judge.frame):
        return False
    return not judge.correction or bool(judge.promise and judge.promise.truth is not None)


def _promise_agrees(promise: Promise) -> bool:
    if promise.order is not None and len(set(promise.order)) < len(promise.order):
        return False
    cuts = promise.cuts
    return cuts is None or bool(len(cuts) and promise.level and _rises(-cuts))


def _result_agrees(result: RunResult) -> bool:
    if isinstance(result.masses, NestedIntervals):
        return result._intervals is not None and result._verdicts is None
    are_labels = misfit(result.labels, "<c[_]", {"c": len(result.masses.frame)}) is None
    return are_labels and result._intervals is None


def _with_reliabilities(result: RunResult) -> RunResult:
    """A file holds a fusion's reliabilities only as a column of its table of sources."""
    tables = (item for item in result.plots if isinstance(item, Listing) and item.title == SOURCES)
    columns = next((item.columns for item in tables), {})
    if not {"source", "reliability"} <= columns.keys():
        return result
    pairs = zip(columns["source"], map(float, columns["reliability"]), strict=True)
    return replace(result, _reliabilities=dict(pairs))


_WORD = (None, "any")
_LAYER = {"label": _WORD, "color": ("number", str)}
_PROMISE = _inner(Promise, probabilities="real[_, c]")
_TRIALS = _inner(
    Trials, weights=(None, "real[n]"), groups=(None, "real[n]"), periods=(None, "real[n]")
)
_OF_COLUMNS = {
    "importance": (None, "real[d]"),
    "fences": (None, {"limits": "real[d, _]"}),
    "blank_patterns": (None, {"importance": "real[d]"}),
}
_RECORDS: dict[type, Record] = {
    Project: Record(
        "project",
        {
            "table": (None, Table),
            "roles": [{*get_args(Role)}],
            "row_labels": [Collection],
            "runs": [RunResult],
            "sources": (None, SourceTable),
            **forms("inputs settings", Mapping),
            "decisions": [[str]],
        },
        since={"decisions": 3},
    ),
    Table: Record(
        "table",
        {
            **forms("name path", str),
            "file_rows": "count[n]",
            "columns": [{"__class__": {Column}, "bad": "<n[_]"}],
            "options": ReadOptions,
            **forms("notes sheets", "text[_]"),
        },
        agrees=lambda it: len(set(it.names)) == len(it.columns),
    ),
    Column: Record(
        "column",
        {
            **forms("name remark doubt", str),
            "kind": {"number", "text", "date"},
            "numbers": (None, "real[n]"),
            "source": (None, "text[n]"),
            "position": "count",
            "role": {*get_args(Role)},
            **forms("bad order", "any[_]"),
        },
        since={"order": 2},
        agrees=lambda it: it.numbers is not None or it.source is not None,
    ),
    ReadOptions: Record(
        "read_options",
        {
            **forms("delimiter encoding sheet", _WORD),
            "decimal": {None, ".", ","},
            "header_row": (None, "whole"),
            "missing_words": Collection,
            "merge_case": "flag",
        },
        since={"merge_case": 2},
    ),
    SourceTable: Record("source_table", {"sources": [Source], "labels": Collection}),
    Source: Record("source", {"name": "any", "masses": ["any[2]"], "reliability": "real"}),
    RunSpec: Record(
        "run_spec",
        {
            **forms("algorithm missing status_rule", str),
            **forms("parameters row_labels inputs orders missing_codes", Mapping),
            "costs": [["number"]],
            **forms("features ignore categories", (None, Collection)),
            **forms("id target labels source answer group time weight", _WORD),
            "assurance": (None, "share"),
            "within": (None, "number", str),
            "above": (None, "number"),
            "layout": {None, "wide", "long", "transposed", "counts"},
            "answers": {None, "labels", "grades", "amounts"},
            **forms("order text", Collection),
            **forms("scale job per_class same_folds reasons", (None, "flag")),
            **forms("seed folds risk", "number"),
        },
        since=forms(
            "job categories orders missing_codes risk per_class same_folds costs source answer", 2
        )
        | forms("group time weight assurance within above layout answers order text reasons", 3),
    ),
    RunResult: Record(
        "run_result",
        {
            "spec": RunSpec,
            **forms("title citation no_model", str),
            "task": {*get_args(TaskName)},
            "rows": "count[n]",
            "masses": ("masses[n, c]", {"__class__": {NestedIntervals}, "center": "real[n]"}),
            "labels": "real[n]",
            "dissimilarities": "flag",
            "centers": (None, "real[_, _]"),
            "scores": ["real"],
            "_importance": ["share"],
            "_agreement": ["real[3]"],
            "_reasons": (None, "text[n]"),
            **forms("details settings versions choices left_out", Mapping),
            "plots": [(Plot, Listing)],
            **forms("notes warnings _drift", "text[_]"),
            **forms("model _applied", (None, Model)),
            "seconds": "number",
            "stability": (None, "real[c]"),
            "_verdicts": _inner(
                Verdicts, sets=[["<c"]], which="count[n]", probabilities=(None, "real[n, c]")
            ),
            "_intervals": _inner(Intervals, estimates="real[n]"),
        },
        since=forms("choices left_out stability _verdicts", 2)
        | forms("_drift _intervals _importance _agreement _reasons _applied", 3),
        agrees=_result_agrees,
        restored=_with_reliabilities,
    ),
    Verdicts: Record(
        "verdicts",
        {
            "sets": "any[s]",
            "which": "<s[n]",
            "confidence": "share[n]",
            "outlier_score": "limit[n]",
            "probabilities": (None, "distribution[n, c]"),
            "promise": _PROMISE,
            "extras": ["any[n]"],
            "unmeasured": (None, "flag[n]"),
            "trials": _TRIALS,
            "radii": (None, "nonnegative[n]"),
        },
        since=forms("unmeasured trials radii", 3),
        agrees=lambda it: it.promise is None or it.probabilities is not None,
    ),
    Model: Record(
        "model",
        {
            "algorithm": str,
            **forms("parameters state versions _roles", Mapping),
            "state_version": "count",
            "features": "text[d]",
            "scaling": {"__class__": {Scaling}, **forms("center fill", (None, "real[d]"))},
            "frame": (None, "frame[c]"),
            **forms("id _target", _WORD),
            "predicts": "flag",
            "_preparation": _inner(Preparation, codings="any[d]"),
            "_judge": (
                *_inner(Judge, frame="frame[c]", **_OF_COLUMNS),
                {"__class__": {AmountJudge}, **_OF_COLUMNS},
            ),
            "_watch": _inner(Watch, answers="real[c]"),
            "_learnt": (None, "count[_]"),
        },
        since=forms("_preparation _judge _roles", 2) | forms("_watch _learnt _target", 3),
        agrees=_model_agrees,
    ),
    Scaling: Record(
        "scaling",
        {**forms("center fill", (None, "number[d]")), "scale": (None, "positive[d]")},
        agrees=lambda it: (it.center is None) == (it.scale is None),
    ),
    Preparation: Record(
        "preparation", {"codings": [Coding], "form": {*get_args(Form)}, "keeps_blanks": "flag"}
    ),
    Judge: Record(
        "judge",
        {
            "frame": "frame[c]",
            "promise": _PROMISE,
            "correction": (None, Correction),
            "novelty": (None, Novelty),
            "importance": (None, "distribution[_]"),
            "places": (None, "<c[c]"),
            "status_rule": {*STATUS_RULES},
            "costs": [["number"]],
            "fences": (None, Fences),
            "blank_patterns": (None, BlankPatterns),
            "n_learnt": (None, "nonnegative"),
        },
        since=forms("fences blank_patterns n_learnt", 3),
        attributes={"places": "cluster_positions"},
        agrees=_judge_agrees,
    ),
    Promise: Record(
        "promise",
        {
            "probabilities": "distribution[n, c]",
            "truth": (None, "<c[n]"),
            "risk": "share",
            "per_class": "flag",
            "trials": _TRIALS,
            "level": (None, "share"),
            "cuts": (None, "share[_]"),
            "caveats": "text[_]",
            "order": (None, "<c[c]"),
        },
        since=forms("trials level cuts caveats order", 3),
        agrees=_promise_agrees,
    ),
    Trials: Record(
        "trials",
        {
            "weights": (None, "nonnegative[n]"),
            "groups": (None, "whole[n]"),
            "period_names": "text[p]",
            "periods": (None, "<p[n]"),
            "overdispersion": "positive",
            "scope": str,
        },
    ),
    BlankPatterns: Record(
        "blank_patterns",
        {
            "importance": "share[d]",
            "patterns": "flag[_, d]",
            **forms("usual most_lost", "nonnegative"),
        },
    ),
    Watch: Record(
        "watch",
        {
            "profiles": [Profile],
            "answers": "nonnegative[_]",
            "outliers": "nonnegative",
            "trials_per_row": "positive",
        },
    ),
    Profile: Record(
        "profile",
        {
            **forms("name kind", str),
            "importance": "share",
            "edges": "limit[_]",
            "categories": "text[_]",
            "bins": "nonnegative[_]",
            "mean": "real",
        },
        agrees=lambda it: len(it.bins) == it.n_bins and (it.edges[:-1] <= it.edges[1:]).all(),
    ),
    Correction: Record(
        "correction",
        {
            "power": "positive",
            **forms("said found", "number[k]"),
            "n_rows": "count",
            "class_factors": (None, "positive[_]"),
        },
        since={"class_factors": 3},
        agrees=lambda it: len(it.said) and _rises(it.said) and _rises(it.found),
    ),
    Novelty: Record(
        "novelty",
        {
            "rows": "number[_, d]",
            "center": "number[d]",
            "reach": "positive",
            "weights": "nonnegative[d]",
        },
        agrees=lambda it: len(it.rows),
    ),
    Fences: Record(
        "fences",
        {"limits": "limit[_, 4]", "highest_score": "limit"},
        agrees=lambda it: all(f.low <= f.least <= f.most <= f.high for f in it.each()),
    ),
    Remedy: Record("remedy", {"title": str, **forms("parameters spec options", Mapping)}),
    Plot: Record(
        "plot",
        {
            **forms("title x_label y_label caption scale_label", _WORD),
            "layers": [(Points, Line, Bars, Image)],
            **forms("x_ticks y_ticks", Collection),
            "x_range": (None, "any[2]"),
        },
    ),
    Listing: Record(
        "listing",
        {
            **forms("title caption", _WORD),
            "columns": object,
            "rows": (None, "whole[_]", ["whole"], "any[0]"),
        },
    ),
    Points: Record(
        "points", {**_LAYER, **forms("x y values rows", object), "marker": str, "size": "number"}
    ),
    Line: Record(
        "line", {**_LAYER, **forms("x y", object), **forms("dashed marked filled", "flag")}
    ),
    Bars: Record(
        "bars",
        {
            **_LAYER,
            **forms("positions ends starts", object),
            "width": "number",
            "horizontal": "flag",
        },
    ),
    Image: Record(
        "image",
        {
            "values": ("real[_, _]", "flag[_, _]", [["real"]]),
            "extent": "any[4]",
            "label": _WORD,
            "limits": "any[2]",
            "categories": ["any[2]"],
        },
    ),
}
