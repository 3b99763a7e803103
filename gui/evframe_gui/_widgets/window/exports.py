"""What the Export menu does: each command asks for a path, and has the session write it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtWidgets import QMessageBox

from evframe import runs
from evframe._frontend import URGENT_ROWS, Review, report_html, write_text
from evframe.files import Table, save_model, write_table
from evframe_gui import _jobs
from evframe_gui._state.document import NO_ROWS, Rows
from evframe_gui._state.session import MODEL_SUFFIX, Session
from evframe_gui._widgets.shared.parts import file_to_write
from evframe_gui._widgets.window.pdf import write_pdf
from evframe_gui._widgets.window.shell import Shell

_TABLE_KINDS = ("Excel", "xlsx"), ("CSV", "csv")
_MOST_EXPLAINED = 20_000
"""Of more rows, only the most urgent get their reasons."""


def ask_for_path(
    window: Shell, table: Table | None, title: str, tail: str, *kinds: tuple[str, str]
) -> Path | None:
    """Beside the table's own file, and named after it."""
    name = Path(table.path).stem if table and table.path else table.name if table else "sources"
    stem = re.sub(r'[\\/:*?"<>|]', "-", name + tail)
    folder = Path(table.path).parent if table and table.path else Path()
    return file_to_write(window, title, str(folder / stem if folder.is_dir() else stem), *kinds)


class Exports:
    """Each takes the run on show at once, since another may end while its question is open."""

    def __init__(self, window: Shell, session: Session) -> None:
        self._window, self._session, self._document = window, session, session.document

    def table(self) -> None:
        """The result; or on a page that is about something else, the table that it shows."""
        if not self._window.shows_a_run:
            self.listing()
            return
        review, (wanted, rows) = self._session.runner.review, self._which_rows()
        if not (
            review and wanted and (path := self._ask("Export the result", " result", *_TABLE_KINDS))
        ):
            return
        options = {"rows": rows, "masses": self._document.setting("with_masses", False)}
        options["decisions"] = self._decisions(review)

        def write(result: runs.RunResult, extras: Any, path: Path) -> None:
            runs.write_result(path, review.findings.table, result, for_excel=True, **options)

        explained = np.arange(len(review.result.rows)) if rows is None else rows
        if len(explained) > _MOST_EXPLAINED:
            explained = np.intersect1d(explained, review.urgent(_MOST_EXPLAINED))
        self._write_explained(path, review, [], explained, write)

    def report(self) -> None:
        runner, review = self._session.runner, self._session.runner.review
        views = [view.name for view in runner.views(None) if view.in_summary]
        kinds = ("Web page", "html"), ("PDF", "pdf")
        if not (review and (path := self._ask("Save the report", " report", *kinds))):
            return
        table, notes = review.findings.table, self._document.setting("notes", "")
        title = self._document.setting("title") or review.findings.task.title(table, review.result)

        def write(result: runs.RunResult, extras: Any, path: Path) -> None:
            is_pdf, findings = path.suffix.lower() == ".pdf", runs.Findings(table, result)
            html = report_html(findings, extras, title=title, notes=notes, paged=is_pdf)
            write_pdf(path, html, title) if is_pdf else write_text(path, html)

        if runner.busy:  # the worker would keep it waiting, and the report is whole without
            self._write_explained(path, review, [], NO_ROWS, write)
        else:
            self._write_explained(path, review, views, review.urgent(URGENT_ROWS), write)

    def listing(self) -> None:
        page = self._window.page
        if (listing := page.listing() if page else None) is None:
            self._session.said.emit("There is no such table on this page.")
        elif path := self._ask("Export the table", f" {listing.title.lower()}", *_TABLE_KINDS):
            self._session.write(
                path, lambda path: write_table(path, listing.columns, for_excel=True)
            )

    def script(self) -> None:
        findings, spare = self._session.runner.findings, self._session.inputs()
        if findings and (path := self._ask("Export as Python", " run", ("Python script", "py"))):
            table, result = findings.table, findings.result
            self._session.write(
                path, lambda path: runs.write_script(path, table, result, spare=spare)
            )

    def model(self) -> None:
        if not (review := self._session.runner.review):
            return
        if not (model := review.model):
            self._session.failed.emit(review.result.no_model, "")
        elif path := self._ask("Export the model", " model", ("evframe model", MODEL_SUFFIX[1:])):
            self._session.write(path, lambda path: save_model(path, model))

    def plot(self) -> None:
        page, kinds = self._window.page, (("PNG", "png"), ("SVG", "svg"), ("PDF", "pdf"))
        if (plot := page.plot() if page else None) is None:
            self._session.said.emit("There is no plot on this page. Open the one to export.")
        elif path := self._ask("Export the plot", " plot", *kinds):
            self._session.write(path, lambda path: runs.write_plot(path, plot))

    def _decisions(self, review: Review) -> dict[int, str] | None:
        """``None`` where no row could go to a person. A fusion's checked cases are decided too."""
        if review.result.promise == "none" or not review.findings.task.asks_a_person:
            return None
        labels = {} if review.is_learnt else self._document.project.row_labels
        checked = {row: names[0] for row, names in labels.items() if len(names) == 1}
        return checked | dict(self._document.decided(review.predicted))

    def _write_explained(
        self,
        path: Path,
        review: Review,
        views: Sequence[str],
        rows: Rows,
        write: Callable[[runs.RunResult, Any, Path], None],
    ) -> None:
        """With these views, and these rows' reasons. If the worker fails, it goes without."""
        session = self._session

        def go_on(found: tuple[Any, Any]) -> None:
            extras, reasons = found
            session.write(path, partial(write, review.result_with(reasons), extras))

        rows = rows if review.has_reasons and review.reasons is None else NO_ROWS
        if not (views or len(rows)):
            go_on(([], None))
            return
        session.said.emit(f"Preparing {path.name}…")
        call = partial(_jobs.for_export, review.findings.table, review.result, views, rows)
        session.engine.in_worker(object(), call, go_on, lambda *_: go_on(([], None)))

    def _which_rows(self) -> tuple[bool, Rows | None]:
        """Ask, if some rows are filtered or selected. ``None`` stands for all of them."""
        shown, selected = self._window.rows_on_show(), self._session.runner.selected()
        offers = {
            f"The {len(rows):,} {word}": rows
            for word, rows in (("shown", shown), ("selected", selected))
            if rows is not None and len(rows)
        }
        if not offers:
            return True, None
        cancel = QMessageBox.StandardButton.Cancel
        box = QMessageBox(QMessageBox.Icon.Question, "Export", "Which rows?", cancel, self._window)
        choices = {
            box.addButton(text, QMessageBox.ButtonRole.AcceptRole): rows
            for text, rows in {"All rows": None, **offers}.items()
        }
        box.exec()
        box.deleteLater()
        chosen = next((each for each in choices if each is box.clickedButton()), None)
        return chosen is not None, choices[chosen] if chosen else None

    def _ask(self, title: str, tail: str, *kinds: tuple[str, str]) -> Path | None:
        return ask_for_path(self._window, self._document.table, title, tail, *kinds)
