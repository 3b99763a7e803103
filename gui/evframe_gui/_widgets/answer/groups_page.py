"""A card for each cluster: its size, what sets it apart, and its typical values."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from evframe._frontend import counted
from evframe.runs import Findings, Group
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.appearance import appearance
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import (
    STRETCH,
    Elided,
    Label,
    column,
    empty,
    panel,
    row,
    scrolling,
    tip,
)

_LINES = 5
_STABILITY = (
    "How well it comes back when the rows are resampled: 1 is always, and below 0.6 it may be an "
    "accident."
)


class _Shares(QWidget):
    """The categories of one column as one bar, from the commonest down."""

    def __init__(self, shares: dict[str, float], color: int) -> None:
        super().__init__()
        self._shares, self._color = shares, color
        self.setFixedSize(54, 10)
        self.setToolTip(tip("\n".join(f"{name}: {share:.0%}" for name, share in shares.items())))

    def paintEvent(self, event: Any) -> None:
        painter, left, color = QPainter(self), 0.0, QColor(appearance().theme.color(self._color))
        for rank, share in enumerate(self._shares.values()):
            color.setAlphaF(max(0.4**rank, 0.12))
            painter.fillRect(
                QRectF(left, 0, max(share * self.width() - 1, 0.5), self.height()), color
            )
            left += share * self.width()
        painter.end()


class GroupCard(QFrame):
    clicked = Signal()

    def __init__(self, group: Group, columns: list[int]) -> None:
        super().__init__()
        self.group = group
        self.setProperty("card", True)
        self.setAccessibleName(f"Cluster {group.name}")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        steadiness = Label(
            f"{group.steadiness} ({group.stability:.2f})" if group.steadiness else "", "quiet"
        )
        steadiness.setToolTip(tip(_STABILITY))
        self.sentence, values = Label(group.sentence, wrap=True), QGridLayout()
        values.setVerticalSpacing(1)
        for line, trait in enumerate(group.traits[k] for k in columns):
            values.addWidget(Elided(trait.column, "quiet"), line, 0)
            values.addWidget(Elided(trait.typical), line, 1, 1, 1 if trait.shares else 2)
            if trait.shares:
                values.addWidget(_Shares(dict(trait.shares), group.position), line, 2)
        values.setColumnStretch(0, 1)
        values.setColumnStretch(1, 1)
        values.setColumnMinimumWidth(2, 54 if any(group.traits[k].shares for k in columns) else 0)
        size = Label(f"{counted(group.size, 'row')}, {group.share:.0%}")
        name = Label(group.name, "title")
        name.setMaximumWidth(150)
        layout = column(
            row(name, size, STRETCH, steadiness, spacing=8),
            self.sentence,
            STRETCH,
            values,
            spacing=5,
        )
        layout.setContentsMargins(16, 8, 10, 9)
        self.setLayout(layout)

    def paintEvent(self, event: Any) -> None:
        super().paintEvent(event)
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(appearance().theme.color(self.group.position)))
        painter.drawRoundedRect(QRectF(5, 8, 5, self.height() - 16), 2, 2)
        painter.end()

    def mousePressEvent(self, event: Any) -> None:
        self.clicked.emit()

    def keyPressEvent(self, event: Any) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return):
            self.clicked.emit()
        else:
            super().keyPressEvent(event)


class GroupsPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.cards: list[GroupCard] = []
        self._grid = QGridLayout()
        self._grid.setSpacing(8)
        self._grid.setContentsMargins(0, 0, 4, 0)
        self.setLayout(column(scrolling(panel(column(self._grid, STRETCH)), plain=True)))
        self.runner.shown.connect(self.invalidate)

    def refresh(self) -> None:
        if findings := self.runner.findings:
            work, show = (lambda: findings.groups), partial(self._show, findings)
            self.session.engine.in_thread(self, work, show, self.session.failed.emit)

    def _show(self, findings: Findings, groups: list[Group]) -> None:
        empty(self._grid)
        gaps = (
            np.array([[trait.gap for trait in group.traits] for group in groups]).reshape(
                len(groups), -1
            )
            if groups
            else np.zeros((1, 0))
        )
        # Every card has the same columns, so that they can be compared.
        columns = np.argsort(-gaps.max(axis=0), kind="stable")[:_LINES].tolist()
        self.cards = [GroupCard(group, columns) for group in groups]
        for k, card in enumerate(self.cards):
            self._grid.addWidget(card, *divmod(k, 2))
            card.clicked.connect(partial(self._select, findings, card.group.position))
        for place in (0, 1):
            self._grid.setColumnStretch(place, 1)

    def _select(self, findings: Findings, position: int) -> None:
        sets, which = findings.assignment
        members = np.array([bool(each) for each in sets])[which]
        self.runner.select(np.flatnonzero(members & (findings.result.labels == position)))
