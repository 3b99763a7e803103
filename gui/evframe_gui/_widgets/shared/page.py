"""What the central pages share."""

from __future__ import annotations

from typing import Any

from PySide6.QtWidgets import QWidget

from evframe.plots import Listing, Plot
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.figure import Figure


class Page(QWidget):
    """A page that is out of sight does no work: it catches up when it is shown."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.document, self.runner = session, session.document, session.runner
        self._stale = True

    def refresh(self) -> None:
        raise NotImplementedError

    def plot(self) -> Plot | None:
        """The plot on show, for export."""
        return next((item for item in self._on_show() if isinstance(item, Plot)), None)

    def listing(self) -> Listing | None:
        """The small table on show, for export."""
        return next((item for item in self._on_show() if isinstance(item, Listing)), None)

    def _on_show(self) -> list[Plot | Listing | None]:
        return [figure.shown for figure in self.findChildren(Figure) if figure.isVisible()]

    def invalidate(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.refresh()

    def depend_on(self, *fields: str) -> None:
        """Refresh whenever one of these fields of the project changes."""
        self.document.changed.connect(
            lambda changed: self.invalidate() if changed & {*fields} else None
        )

    def link(self, figure: Figure) -> None:
        """Tie a figure of the run on show to the selection."""

        def follow() -> None:
            figure.highlight(self.runner.selected())

        figure.picked.connect(self.runner.select)
        self.document.selection_changed.connect(follow)
        self.runner.shown.connect(follow)

    def showEvent(self, event: Any) -> None:
        if self._stale:
            self.invalidate()
