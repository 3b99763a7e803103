"""What each stored record must hold. The forms are those of ``evframe.learning._forms``.

What a user or a plugin fills in is held only to what showing it needs, since it was saved as it
was given. An estimator's state is for its plugin to check.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from typing import Any, get_args

import numpy as np

from evframe.belief._mass_array import STATUS_RULES
from evframe.doubt._correction import Correction
from evframe.doubt._novelty import Novelty
from evframe.doubt._promise import Promise
from evframe.doubt._verdicts import Verdicts
from evframe.learning._forms import DamageError, misfit
from evframe.model._judge import Judge
from evframe.model._model import Model
from evframe.plots import Bars, Image, Line, Listing, Plot, Points
from evframe.plugin._declarations import Task
from evframe.prepare._preparation import CategoryCoding, NumberCoding, Preparation, Scaling
from evframe.tables._sources import Source, SourceTable
from evframe.tables._table import Column, ReadOptions, Role, Table
from evframe.tasks._records import RunResult, RunSpec


def checked_record(name: str, record: Any) -> Any:
    """The record, whose own records are checked already; or a ``ValueError`` that says where."""
    if (place := misfit(record, _FORMS[name], {})) is not None:
        raise ValueError(f"its {name}{place} is not valid")
    if name in _AGREEMENTS and not _AGREEMENTS[name](record):
        raise ValueError(f"the parts of its {name} do not agree")
    return record


def check_estimator(model: Model) -> None:
    """Rebuild it, which has its plugin check the state, and see that the model's rest suits it."""
    try:
        estimator = model.estimator()
    except DamageError:
        raise
    except Exception:  # a plugin that is absent, old or broken is named when it is needed
        return
    sizes = {"d": len(model._preparation.columns() if model._preparation else model.features)}
    if frame := (model._judge.frame if model._judge else model.frame):
        sizes["c"] = len(frame)
    form = {
        "n_features_in_": (None, "=d"),
        "classes_": (None, "any[c]"),
        "partition_": (None, "masses[_, c]"),
    }
    if misfit(estimator, form, sizes) is not None:
        raise DamageError("its estimator has other columns or labels than the rest of it")


def _each(names: str, form: Any) -> dict[str, Any]:
    return dict.fromkeys(names.split(), form)


def _record(kind: type, **fields: Any) -> tuple[Any, ...]:
    """``None``, or such a record, whose lengths must be those of the one that holds it."""
    return None, {"__class__": {kind}, **fields}


def _rises(values: Any) -> bool:
    return bool((np.diff(values) >= -1e-9).all())


_WORD = (None, "any")
_LAYER = {"label": _WORD, "color": ("number", str)}
_CODING = {"name": str, "missing_codes": Collection}
_NUMBER_CODING = {
    **_CODING,
    "date_format": str,
    "last_year": (None, "count"),
    "median": "limit",
    "origin": "number",
    "rounded": "flag",
}
_PROMISE = _record(Promise, probabilities="real[_, c]")
_FORMS: dict[str, Any] = {
    "project": {
        "table": (None, Table),
        "roles": [{*get_args(Role)}],
        "row_labels": [Collection],
        "runs": [RunResult],
        "sources": (None, SourceTable),
        **_each("inputs settings", Mapping),
    },
    "table": {
        "name": str,
        "file_rows": "count[n]",
        "columns": [{"__class__": {Column}, "bad": "<n[_]"}],
        "options": ReadOptions,
        **_each("notes sheets", "text[_]"),
        "path": str,
    },
    "column": {
        **_each("name remark doubt", str),
        "kind": {"number", "text", "date"},
        "numbers": (None, "real[n]"),
        "source": (None, "text[n]"),
        "position": "count",
        "role": {*get_args(Role)},
        "order": "any[_]",
    },
    "read_options": {
        **_each("delimiter encoding sheet", _WORD),
        "decimal": {None, ".", ","},
        "header_row": (None, "whole"),
        "missing_words": Collection,
        "merge_case": "flag",
    },
    "source_table": {"sources": [Source], "labels": Collection},
    "source": {"name": "any", "masses": ["any[2]"], "reliability": "real"},
    "run_spec": {
        "algorithm": str,
        **_each("parameters row_labels inputs orders missing_codes", Mapping),
        "costs": [["number"]],
        **_each("features ignore categories", (None, Collection)),
        **_each("id target labels source answer", _WORD),
        **_each("scale job per_class same_folds", (None, "flag")),
        **_each("seed folds", "number"),
    },
    "run_result": {
        "spec": RunSpec,
        **_each("title citation no_model", str),
        "task": {*get_args(Task)},
        "rows": "count[n]",
        "masses": "masses[n, c]",
        "labels": "<c[n]",
        "dissimilarities": "flag",
        "centers": (None, "real[_, _]"),
        "scores": ["real"],
        **_each("details settings versions choices left_out", Mapping),
        "plots": [(Plot, Listing)],
        **_each("notes warnings", "text[_]"),
        "model": (None, Model),
        "seconds": "number",
        "stability": (None, "real[c]"),
        "_verdicts": _record(
            Verdicts, sets=[["<c"]], which="count[n]", probabilities=(None, "real[n, c]")
        ),
    },
    "verdicts": {
        "sets": "any[s]",
        "which": "<s[n]",
        "confidence": "share[n]",
        "outlier_score": "limit[n]",
        "probabilities": (None, "distribution[n, c]"),
        "promise": _PROMISE,
        "extras": ["any[n]"],
    },
    "model": {
        "algorithm": str,
        **_each("parameters state versions _roles", Mapping),
        "state_version": "count",
        "features": "text[d]",
        "scaling": {"__class__": {Scaling}, **_each("center fill", (None, "real[d]"))},
        "frame": (None, "frame[c]"),
        "id": _WORD,
        "predicts": "flag",
        "_preparation": _record(Preparation, codings="any[d]"),
        "_judge": _record(
            Judge,
            frame="frame[c]",
            importance=(None, "real[d]"),
            fences=(None, {"limits": "real[d, _]"}),
        ),
    },
    "scaling": {**_each("center fill", (None, "number[d]")), "scale": (None, "positive[d]")},
    "preparation": {
        "codings": [(NumberCoding, CategoryCoding)],
        "form": {"matrix", "codes", "names"},
        "keeps_blanks": "flag",
    },
    "number_coding": (
        {
            **_NUMBER_CODING,
            "limits": ["limit"],
            **_each("knee center", "number"),
            "scale": "positive",
        },
        # Release 0.2.0 stored this for numbers whose range overflows, and read them as blanks.
        {**_NUMBER_CODING, "limits": ["real"], "knee": "real", **_each("center scale", math.isnan)},
    ),
    "category_coding": {
        **_CODING,
        **_each("categories pooled", "text[_]"),
        "shares": "distribution[_]",
        "ordered": "flag",
    },
    "judge": {
        "frame": "frame[c]",
        "promise": _PROMISE,
        "correction": (None, Correction),
        "novelty": (None, Novelty),
        "importance": (None, "distribution[_]"),
        "places": (None, "<c[c]"),
        "status_rule": {*STATUS_RULES},
        "costs": [["number"]],
    },
    "promise": {
        "probabilities": "distribution[n, c]",
        "truth": (None, "<c[n]"),
        "per_class": "flag",
    },
    "correction": {"power": "positive", **_each("said found", "number[k]"), "n_rows": "count"},
    "novelty": {
        "rows": "number[_, d]",
        "center": "number[d]",
        "reach": "positive",
        "weights": "nonnegative[d]",
    },
    "fences": {"limits": "limit[_, 4]", "highest_score": "limit"},
    "remedy": {"title": str, **_each("parameters spec options", Mapping)},
    "plot": {
        **_each("title x_label y_label caption scale_label", _WORD),
        "layers": [(Points, Line, Bars, Image)],
        **_each("x_ticks y_ticks", Collection),
        "x_range": (None, "any[2]"),
    },
    "listing": {**_each("title caption", _WORD), "rows": (None, "whole[_]", ["whole"], "any[0]")},
    "points": {**_LAYER, "marker": str, "size": "number"},
    "line": {**_LAYER, **_each("dashed marked filled", "flag")},
    "bars": {**_LAYER, "width": "number", "horizontal": "flag"},
    "image": {
        "values": ("real[_, _]", "flag[_, _]", [["real"]]),
        "extent": "any[4]",
        "label": _WORD,
        "limits": "any[2]",
        "categories": ["any[2]"],
    },
}


def _model_agrees(model: Model) -> bool:
    preparation, judge = model._preparation, model._judge
    if preparation is None:
        return True
    if {coding.name for coding in preparation.codings} != set(model.features):
        return False
    return not (judge and judge.novelty) or len(judge.novelty.center) == len(preparation.owners())


def _judge_agrees(judge: Judge) -> bool:
    if judge.places is not None and len(set(judge.places)) < len(judge.places):
        return False
    return not judge.correction or bool(judge.promise and judge.promise.truth is not None)


_AGREEMENTS: dict[str, Callable[[Any], Any]] = {
    "model": _model_agrees,
    "judge": _judge_agrees,
    "column": lambda it: it.numbers is not None or it.source is not None,
    "table": lambda it: len(set(it.names)) == len(it.columns),
    "scaling": lambda it: (it.center is None) == (it.scale is None),
    "number_coding": lambda it: len(it.limits) == 2 and not it.limits[0] > it.limits[1],
    "category_coding": lambda it: len(it.shares) == max(len(it.levels), 1),
    "correction": lambda it: len(it.said) and _rises(it.said) and _rises(it.found),
    "novelty": lambda it: len(it.rows),
    "verdicts": lambda it: it.promise is None or it.probabilities is not None,
}
"""What lengths alone cannot say."""
