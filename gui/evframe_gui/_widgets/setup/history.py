"""The runs so far."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QListWidget, QWidget

from evframe._frontend import TASKS, counted, format_score, listed, model_applied_in, percent
from evframe.runs import RunResult
from evframe_gui._state.catalog import Catalog
from evframe_gui._state.document import TIES
from evframe_gui._state.session import Session
from evframe_gui._state.specs import project_for
from evframe_gui._widgets.shared.form import in_words
from evframe_gui._widgets.shared.parts import Label, column, relist, tip

_BLANKS = {"keep": "", "refuse": "", "drop": "rows with blanks dropped", "impute": "blanks filled"}


def run_title(index: int, result: RunResult) -> str:
    return f"{index + 1}. {result.title}"


def run_settings(result: RunResult, runs: Sequence[RunResult], catalog: Catalog) -> str:
    """Its own settings, and whatever else sets it apart from the other runs."""
    spec, forms = result.spec, catalog.forms.get(result.algorithm)
    infos = {info.name: info for info in forms.job_parameters} if forms else {}
    algorithm = catalog.registry.algorithms.get(result.algorithm)
    usual = algorithm.recommended if algorithm and spec.job else {}

    def differs(name: str) -> bool:
        return any(getattr(other.spec, name) != getattr(spec, name) for other in runs)

    parts = [
        f"{infos[name].label} {in_words(infos[name], value)}"
        if name in infos
        else f"{name} {value}"
        for name, value in spec.parameters.items()
        if name not in usual or usual[name] != value
    ]
    used = {name for other in runs for name in other.spec.features or ()}
    lacking = sorted(used - {*(spec.features or ()), spec.target})
    codes = (f"{name} {' '.join(values)}" for name, values in spec.missing_codes.items())
    learnt = spec.target and "target" in TASKS[result.task].required
    typed = "decision" if learnt else "label"
    optional = {
        f"learnt {spec.target}": learnt,
        f"without {listed(lacking, 2)}": lacking and len(lacking) <= len(spec.features or ()),
        f"on {listed(spec.features or (), 3)}": len(lacking) > len(spec.features or ()),
        f"{listed(spec.categories, 2)} as categories": spec.categories,
        f"{listed(spec.orders, 2)} ordered": spec.orders,
        f"blank: {listed(codes, 2)}": spec.missing_codes,
        _BLANKS[spec.missing]: differs("missing") and spec.missing in ("drop", "impute"),
        f"risk {percent(spec.risk)}": spec.job and differs("risk"),
        "class by class": spec.per_class,
        "with costs": spec.costs,
        counted(len(spec.row_labels), typed): spec.row_labels,
        f"labels from {spec.labels}": spec.labels,
        **{f"{len(value)} {name.replace('_', ' ')}": True for name, value in spec.inputs.items()},
        f"within {spec.within}": spec.within,
        f"{listed(spec.text, 2)} as text": spec.text,
        **{f"{tie} {getattr(spec, tie)}": getattr(spec, tie) and differs(tie) for tie in TIES},
        f"seed {spec.seed}": spec.seed,
        "unscaled": not spec.scale,
        "as in the paper": not spec.job and differs("job"),
        f"by {spec.status_rule.replace('_', ' ')}": differs("status_rule"),
    }
    return ", ".join([*parts, *(text for text, holds in optional.items() if holds)]) or "defaults"


class History(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._document, self._runner = session.document, session.runner
        self._catalog = session.catalog
        self.list = QListWidget()
        self.list.setAccessibleName("Runs")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.reuse = QAction("Use This Run's Settings", self)
        self.remove = QAction("Remove Run", self)
        self.remove.setShortcut(QKeySequence.StandardKey.Delete)
        self.remove.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.list.addActions([self.reuse, self.remove])
        self.setLayout(column(Label("Runs", "heading"), self.list, spacing=5))
        self.list.currentRowChanged.connect(self._runner.show)
        self.reuse.triggered.connect(self._reuse)
        self.remove.triggered.connect(
            lambda: self._document.replace_run(self._runner.index, "removal of a run")
        )
        self._runner.shown.connect(self._follow)
        self._catalog.described.connect(lambda: self._follow())
        self._follow()

    def _follow(self) -> None:
        texts = [self._describe(k, result) for k, result in enumerate(self._document.runs)]
        with QSignalBlocker(self.list):
            relist(self.list.model(), texts)
            self.list.setCurrentRow(self._runner.index)
        for k, text in enumerate(texts):
            self.list.item(k).setToolTip(tip(text))
        self.setVisible(len(self._document.runs) > 1)
        self.list.setFixedHeight(
            min(self.list.count(), 3) * max(self.list.sizeHintForRow(0), 0) + 4
        )
        for action in (self.reuse, self.remove):
            action.setEnabled(self._runner.findings is not None)

    def _describe(self, index: int, result: RunResult) -> str:
        scores = [f"{name} {format_score(value, name)}" for name, value in result.scores.items()]
        if model_applied_in(result):
            settings = "recalibrated" if result.model else "as saved"
        else:
            settings = run_settings(result, self._document.runs, self._catalog)
        return f"{run_title(index, result)}\n{', '.join([settings, *scores[:1]])}"

    def _reuse(self) -> None:
        if findings := self._runner.findings:
            described = project_for(findings.table, findings.result.spec)
            settings = {**self._document.project.settings, **described.settings}
            self._document.edit("change of settings", roles=described.roles, settings=settings)
