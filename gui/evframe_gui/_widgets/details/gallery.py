"""Pages that list a run's further plots and tables, and show the chosen one."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from operator import methodcaller
from typing import Any, NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFrame, QListWidget

from evframe._frontend import format_cell, format_score
from evframe.plots import Listing, Plot
from evframe.plugin import View
from evframe.runs import Findings
from evframe_gui._state.coloring import with_values
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.figure import Figure
from evframe_gui._widgets.shared.form import Form
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import column, empty, relist, row


class Exhibit(NamedTuple):
    title: str
    source: View | Callable[[], Any]
    """A plugin's view, which the worker answers; or a function of ours."""


def _ready(item: Plot | Listing) -> Exhibit:
    return Exhibit(item.title, lambda: item)


class Gallery(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.exhibits: list[Exhibit] = []
        self.form: Form | None = None
        self.list = QListWidget()
        self.list.setWordWrap(True)
        self.list.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.list.setStyleSheet("QListWidget::item { padding: 4px 0; }")  # or wrapping miscounts
        self.list.setAccessibleName("What to show")
        self.list.setFrameShape(QFrame.Shape.NoFrame)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 21)
        self.figure, self._form_place = Figure(), column()
        body = column(self._form_place, (self.figure, 1))
        self.setLayout(row(self.list, body, margin=6, spacing=10))
        self.list.currentRowChanged.connect(self._choose)
        self.runner.shown.connect(self.invalidate)
        session.catalog.described.connect(lambda: self._choose() if self.isVisible() else None)
        self.link(self.figure)

    def offer(self, exhibits: list[Exhibit]) -> None:
        titles, kept = [exhibit.title for exhibit in exhibits], self.list.currentItem()
        place = titles.index(kept.text()) if kept and kept.text() in titles else 0
        self.exhibits = exhibits
        with QSignalBlocker(self.list):
            relist(self.list.model(), titles)
            self.list.setCurrentRow(place)
        self._choose()

    def _choose(self) -> None:
        empty(self._form_place)
        self.form = None
        self.session.engine.drop(self)
        self.figure.wait()
        if not (self.exhibits and self.runner.findings):
            return
        source = self.exhibits[self.list.currentRow()].source
        if not isinstance(source, View):
            self.session.engine.in_thread(self, source, self.figure.draw, self.figure.fail)
            return
        algorithm = self.runner.findings.result.algorithm
        self.session.catalog.describe(algorithm)
        if (forms := self.session.catalog.forms.get(algorithm)) and forms.views[source.name]:
            self.form = Form(forms.views[source.name], {})
            self.form.edited.connect(partial(self._ask, source))
            self._form_place.addWidget(self.form)
        self._ask(source)

    def _ask(self, view: View) -> None:
        if (arguments := self.form.values() if self.form else {}) is not None:
            question = methodcaller("view", view.name, **arguments)
            self.runner.ask(self, question, self.figure.draw, self.figure.fail)


class DetailsPage(Gallery):
    def refresh(self) -> None:
        if not (findings := self.runner.findings):
            self.offer([])
            return
        result = findings.result
        scored = [Exhibit("Scores", partial(_scores, findings))] if result.scores else []
        has_groups = findings.has_columns and "could_be" in findings.answers
        numeric = any(feature.kind == "number" for feature in findings.subject.columns)
        profiles = [Exhibit("Profiles", findings.profiles)] if has_groups and numeric else []
        typical = [Exhibit("Typical values", findings.typical_values)] if has_groups else []
        own = [*map(_ready, result.plots)]
        first = (
            [*typical, *profiles, *own, *scored]
            if "groups" in findings.task.sections
            else [*scored, *own, *typical, *profiles]
        )
        checks = {"Outliers": findings.outliers, "Answers that look wrong": findings.suspects}
        checks[f"Which {findings.task.unit}s to ask about"] = findings.to_label
        self.offer(
            [
                *first,
                *(Exhibit(view.title, view) for view in self.runner.views(None)),
                Exhibit("Row counts", findings.tally.listing),
                Exhibit("Doubtful rows", lambda: with_values(findings, findings.doubtful(200))),
                *(
                    Exhibit(title, partial(find, 200))
                    for title, find in checks.items()
                    if find(0) is not None
                ),
                Exhibit("Settings", partial(_settings, findings)),
            ]
        )


class MapsPage(Gallery):
    def refresh(self) -> None:
        self.offer([])
        self.runner.ask((self, "maps"), methodcaller("maps"), self._take, self.figure.fail)

    def _take(self, maps: list[Plot]) -> None:
        views = (Exhibit(view.title, view) for view in self.runner.views("grid"))
        self.offer([_ready(maps[0]), *views, *map(_ready, maps[1:])])


_MEANINGS = {
    "ARI": "1 if the groups match the classes, 0 for chance",
    "accuracy": "share of rows whose one label is right",
    "accuracy of always the commonest class": "the baseline to beat",
    "balanced accuracy": "the mean of each class's own accuracy",
    "AUC": "1 if it ranks the rows perfectly, 0.5 for chance",
    "share certain": "rows that need no person",
    "error of certain rows": "what the risk is a promise about",
    "calibration error": "mean gap between confidence and being right",
    "MAE": "the mean size of an error",
    "RMSE": "the size of an error, with large ones counting for more",
    "RMSE of always the median": "the baseline to beat",
    "MAE of always the median": "the baseline to beat",
    "R²": "1 if every estimate is right, 0 for always giving the mean",
    "median width": "of the intervals",
    "mean cost": "of the action taken, for a row",
    "coverage": "share whose set or interval holds the truth",
    "mean set size": "classes in an answer, on average",
    "u65": 'accuracy, with 0.65 for a right "a or b"',
    "u80": 'accuracy, with 0.80 for a right "a or b"',
}


def _scores(findings: Findings) -> Listing:
    scores = findings.result.scores
    meanings = [_MEANINGS.get(name, "") for name in scores]
    columns: dict[str, Any] = {
        "score": [*scores],
        "value": [format_score(v, k) for k, v in scores.items()],
        "meaning": meanings,
    }
    return Listing("Scores", columns, f"{findings.scores_title()}.")


def _setting(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        "automatic"
        if value is None or (isinstance(value, str) and value == "auto")
        else format_cell(value)
    )


def _settings(findings: Findings) -> Listing:
    result, spec = findings.result, findings.result.spec
    lines = {
        "method": result.title,
        "features": ", ".join(spec.features or ()),
        "standardised": spec.scale,
        "seed": spec.seed,
        **({"status rule": findings.tally.rule} if result.promise == "none" else {}),
        **{
            name: _setting(value)
            for name, value in result.settings.items()
            if name != "random_state"
        },
        **{
            name: f"{format_cell(value)}, chosen from the data"
            for name, value in result.choices.items()
        },
        **result.details,
        "seconds": result.seconds,
        **result.versions,
    }
    columns = {
        "setting": [name.replace("_", " ") for name in lines],
        "value": [*map(_setting, lines.values())],
    }
    return Listing("Settings", columns, " ".join([*result.notes, result.citation]))
