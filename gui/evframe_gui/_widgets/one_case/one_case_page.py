"""Sources on the left, and on the right what they say together."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QLineEdit, QSplitter, QTabWidget

from evframe import combination_rules
from evframe._frontend import Combination
from evframe.files import Source, SourceTable, read_sources
from evframe.plots import Listing
from evframe_gui import _jobs
from evframe_gui._state.session import Session
from evframe_gui._widgets.one_case.source_editor import SourceEditor, join_labels, split_labels
from evframe_gui._widgets.shared.figure import Figure
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import (
    STRETCH,
    Choice,
    Label,
    Notice,
    button,
    column,
    empty,
    file_to_open,
    file_to_write,
    panel,
    row,
    scrolling,
    tip,
)

_BLANK = SourceTable((Source("source 1", (("*", 1.0),)),), ("a", "b", "c"))


class OneCasePage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.editors: list[SourceEditor] = []
        self._typed: SourceTable | None = None
        self.frame = QLineEdit(placeholderText="The labels that the sets mention")
        self.frame.setAccessibleName("Hypotheses")
        self.frame.setToolTip(tip("Every possible answer, with commas between them."))
        self._editor_place = column(spacing=6)
        self.add_button = button("Add source", self._add)
        files = row(
            self.add_button,
            STRETCH,
            button("New", partial(self._replace, _BLANK)),
            button("Road scene", partial(self._replace, None)),
            button("Open…", self._open),
            button("Save…", self._save),
        )
        hint = Label(
            "Write a set as “a or b”, or a|b. What a source leaves unassigned goes to *, which "
            "means “I do not know”.",
            "quiet",
            wrap=True,
        )
        sources = scrolling(panel(column(self._editor_place, STRETCH)))
        left = column(
            Label("Hypotheses", "heading"),
            self.frame,
            Label("Sources", "heading"),
            hint,
            (sources, 1),
            files,
            margin=8,
        )

        self.rule, self.about = Choice("Rule", least=20), Label(kind="quiet", wrap=True)
        self.decision, self.conflict = Label(kind="title", wrap=True), Label(kind="quiet")
        self.problem = Notice()
        self.figure, self.hypotheses = Figure(), Figure()
        self.masses, self.disagreement, self.rules = Figure(), Figure(), Figure()
        self.tabs = QTabWidget()
        for figure, title in (
            (self.hypotheses, "Hypotheses"),
            (self.masses, "Masses"),
            (self.disagreement, "Odd one out"),
            (self.rules, "All rules"),
        ):
            self.tabs.addTab(figure, title)
        self.outcome = panel(
            column(
                self.decision,
                Label("By interval dominance. Each bar runs from belief to plausibility.", "quiet"),
                (self.figure, 2),
                (self.tabs, 3),
            )
        )
        right = column(
            row(Label("Rule", "heading"), self.rule, STRETCH, self.conflict, spacing=10),
            self.about,
            self.problem,
            (self.outcome, 1),
            margin=8,
        )
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(panel(left))
        splitter.addWidget(panel(right))
        splitter.setSizes([4200, 5800])
        self.setLayout(column(splitter))

        self.frame.textEdited.connect(lambda: self._store("change of hypotheses"))
        self.rule.activated.connect(lambda: self.document.set(rule=self.rule.value))
        self.tabs.currentChanged.connect(self._combine)
        self.depend_on("sources", "settings")
        session.catalog.changed.connect(self.invalidate)

    @property
    def sources(self) -> SourceTable:
        return self.document.project.sources or Combination.road_scene()

    def listing(self) -> Listing | None:
        figure = self.tabs.currentWidget()
        return (
            figure.shown
            if isinstance(figure, Figure) and isinstance(figure.shown, Listing)
            else None
        )

    def refresh(self) -> None:
        rules = combination_rules()
        self.rule.offer((rule.title, name) for name, rule in rules.items())
        self.rule.choose(self.document.setting("rule"))
        self.about.setText(rules[self.rule.value].summary)
        if (sources := self.sources) != self._typed:
            self._typed = sources
            self.frame.setText(join_labels(sources.labels))
            empty(self._editor_place)
            self.editors = [SourceEditor(source) for source in sources.sources]
            for k, editor in enumerate(self.editors):
                editor.edited.connect(partial(self._store, f"change of source {k + 1}"))
                editor.removed.connect(partial(self._remove, k))
                self._editor_place.addWidget(editor)
        self._combine()

    def _store(self, step: str) -> None:
        labels = split_labels(self.frame.text())
        sources = tuple(editor.source(labels) for editor in self.editors)
        self._typed = SourceTable(sources, labels)
        self.document.set_sources(self._typed, merge=step)

    def _replace(self, sources: SourceTable | None) -> None:
        self.document.set_sources(sources or Combination.road_scene())

    def _add(self) -> None:
        old = self.sources.sources
        names = (f"source {k}" for k in range(len(old) + 1, 2 * len(old) + 2))
        name = next(name for name in names if name not in {source.name for source in old})
        self._replace(replace(self.sources, sources=(*old, Source(name, (("*", 1.0),)))))
        self.editors[-1].name.setFocus()

    def _remove(self, index: int) -> None:
        old = self.sources.sources
        self._replace(replace(self.sources, sources=old[:index] + old[index + 1 :]))

    def _open(self) -> None:
        if path := file_to_open(self, "Open sources"):
            self.session.engine.in_thread(
                (self, "open"), partial(read_sources, path), self._replace, self.problem.say
            )

    def _save(self) -> None:
        if path := file_to_write(
            self, "Save sources", "sources", ("CSV", "csv"), ("Excel", "xlsx")
        ):
            self.session.write(path, self.sources.save)

    def _combine(self) -> None:
        engine, call = self.session.engine, partial(_jobs.fused, self.sources, self.rule.value)
        start = engine.in_thread if Combination.is_built_in(self.rule.value) else engine.in_worker
        start(self, call, self._show, self._refuse)
        if self.tabs.currentWidget() is self.rules:
            engine.in_worker(
                self.rules,
                partial(Combination.compare_rules, Combination.with_rest_unknown(self.sources)),
                self.rules.draw,
                self.rules.fail,
            )

    def _show(self, fused: _jobs.Fused) -> None:
        fusion = fused.fusion
        self.problem.clear()
        self.decision.setText(fusion.decision())
        self.conflict.setText(f"Conflict {fusion.conflict:.3f}")
        self.figure.draw(fusion.plot())
        self.hypotheses.draw(fusion.hypotheses())
        self.masses.draw(fusion.masses())
        self.disagreement.draw(fused.disagreement)

    def _refuse(self, message: str, details: str) -> None:
        self.problem.say(message, details)
        self.decision.setText("No result")
        self.conflict.clear()
        for figure in (self.figure, self.hypotheses, self.masses, self.disagreement):
            figure.draw(None)
