"""What the commands and the menus need of the window that holds them."""

from __future__ import annotations

from abc import abstractmethod

from PySide6.QtWidgets import QMainWindow

from evframe_gui._state.document import Rows
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import Label


class Shell(QMainWindow):
    PLACES = ("Home", "Analyse", "One Case")
    message: Label

    @abstractmethod
    def go(self, place: str) -> None: ...

    @property
    @abstractmethod
    def shows_a_run(self) -> bool: ...

    @property
    @abstractmethod
    def page(self) -> Page | None:
        """What is on screen, for export."""

    @abstractmethod
    def rows_on_show(self) -> Rows | None:
        """Those that a filter leaves, if one is in force."""
