"""Light and dark, following the system unless the user chooses."""

from __future__ import annotations

from functools import cache

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from evframe._frontend import DARK, LIGHT, Theme

_TONES = {
    LIGHT: {
        "window": "#f3f4f6", "line": "#d7dbe2", "quiet": "#5b6372", "accent": "#0b68a8",
        "on_accent": "#ffffff", "button": "#fbfbfc", "selected": "#d6e8f7", "stripe": "#f8f9fb",
        "warning": "#fff4d9", "error": "#fde5e1", "info": "#e6f0f9", "off": "#a3a9b4",
    },
    DARK: {
        "window": "#252932", "line": "#3c424e", "quiet": "#a2a9b6", "accent": "#4aa3e3",
        "on_accent": "#10151c", "button": "#323744", "selected": "#264a68", "stripe": "#20242b",
        "warning": "#4a3d1b", "error": "#57292a", "info": "#23394d", "off": "#6f7785",
    },
}  # fmt: skip

_SHEET = """
QLabel[kind="quiet"] {{ color: {quiet}; }}
QLabel[kind="tag"] {{ color: {accent}; }}
QLabel[kind="heading"] {{ font-weight: 600; }}
QLabel[kind="title"] {{ font-size: 12pt; font-weight: 600; }}
QLabel[kind="figure"] {{ font-size: 16pt; font-weight: 600; }}
QFrame[card="true"] {{ background: {base}; border: 1px solid {line}; border-radius: 8px; }}
QFrame[card="true"]:hover, QFrame[card="true"]:focus {{ border-color: {accent}; }}
QFrame[sheet="true"] {{ border: 1px solid {line}; border-radius: 8px; }}
QLabel[kind="quote"] {{ background: {stripe}; border-left: 3px solid {line}; padding: 5px 8px; }}
QPushButton[choice] {{
    background: {base}; color: {quiet}; text-align: left; padding: 7px 10px;
    border: 1px solid {line}; border-radius: 5px;
}}
QPushButton[choice="possible"] {{ color: {ink}; font-weight: 600; border-color: {accent}; }}
QPushButton[choice="given"] {{ background: {accent}; color: {on_accent}; font-weight: 600; }}
QPushButton[choice="possible"]:hover {{ background: {selected}; }}
QPushButton[choice="other"]:hover {{ background: {selected}; }}
QTableView[soft="true"] {{ selection-background-color: {selected}; selection-color: {ink}; }}
QTableView[padded="true"]::item {{ padding: 0 3px; }}
QTableView[pinned="true"] {{ border-left: 1px solid {line}; }}
QTableCornerButton::section {{ background: {base}; border: 0; }}
QRadioButton::indicator {{ border: 1px solid {off}; border-radius: 7px; background: {base}; }}
QRadioButton::indicator {{ width: 12px; height: 12px; }}
QRadioButton::indicator:checked {{ border: 4px solid {accent}; width: 6px; height: 6px; }}
QLabel[kind="banner"] {{ font-size: 22pt; font-weight: 600; }}
QFrame[notice] {{ border-radius: 5px; }}
QFrame[notice="warning"] {{ background: {warning}; }}
QFrame[notice="error"] {{ background: {error}; }}
QFrame[notice="info"] {{ background: {info}; }}
QPushButton[primary="true"] {{
    background: {accent}; color: {on_accent}; font-weight: 600;
    border: 2px solid {accent}; border-radius: 5px; padding: 5px 16px;
}}
QPushButton[primary="true"]:focus {{ border-color: {ink}; }}
QPushButton[primary="true"]:disabled {{ background: {line}; border-color: {line}; color: {quiet}; }}
QPushButton[link="true"] {{ border: 0; color: {accent}; text-align: left; padding: 2px 0; }}
QPushButton[link="true"]:hover, QPushButton[link="true"]:focus {{ text-decoration: underline; }}
QPushButton[card="true"] {{ background: {base}; border: 1px solid {line}; border-radius: 8px; }}
QPushButton[card="true"]:hover, QPushButton[card="true"]:focus {{ border-color: {accent}; }}
QToolButton[fold="true"] {{ border: 0; padding: 2px 0; }}
QToolButton[fold="true"]:focus {{ color: {accent}; }}
QToolBar {{ border: 0; border-bottom: 1px solid {line}; padding: 2px 6px; spacing: 2px; }}
QToolBar QToolButton {{ padding: 3px 9px; border: 1px solid transparent; border-radius: 5px; }}
QToolBar QToolButton:hover, QToolBar QToolButton:focus {{ border-color: {line}; }}
QToolBar QToolButton:checked {{ background: {selected}; }}
QToolBar QToolButton::menu-indicator {{ image: none; }}
QTabWidget::pane {{ border: 1px solid {line}; background: {base}; top: -1px; }}
QTabBar::tab {{ padding: 5px 11px; color: {quiet}; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {ink}; border-bottom-color: {accent}; }}
QTabBar::tab:focus {{ background: {selected}; }}
QTabBar::tab:disabled {{ color: {off}; }}
QHeaderView {{ background: {base}; }}
QHeaderView::section {{
    background: {base}; color: {quiet}; padding: 3px 5px;
    border: 0; border-bottom: 1px solid {line};
}}
QCheckBox::indicator:unchecked {{ border: 1px solid {off}; background: {base}; }}
QLineEdit, QPlainTextEdit {{
    border: 1px solid {line}; border-radius: 2px; padding: 2px; background: {base};
}}
QLineEdit:focus, QPlainTextEdit:focus {{ border-color: {accent}; }}
QAbstractSpinBox QLineEdit, QComboBox QLineEdit {{ border: 0; padding: 0; }}
QListWidget::item, QTreeWidget::item {{ padding: 4px; }}
QListWidget::item:selected, QTreeWidget::item:selected {{ background: {selected}; color: {ink}; }}
QSplitter::handle {{ background: transparent; }}
QProgressBar {{ border: 0; background: {line}; }}
QProgressBar::chunk {{ background: {accent}; }}
"""


class Appearance(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.choice, self.theme = "system", LIGHT
        self._applied: Theme | None = None
        QApplication.setStyle("Fusion")
        QApplication.styleHints().colorSchemeChanged.connect(lambda: self.choose(self.choice))

    def tone(self, name: str) -> QColor:
        return QColor(_TONES[self.theme][name])

    def choose(self, choice: str) -> None:
        """``"system"``, ``"light"`` or ``"dark"``."""
        system = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self.choice = choice
        self.theme = theme = DARK if choice == "dark" or (choice == "system" and system) else LIGHT
        if theme is self._applied:
            return
        self._applied, tones, role = theme, _TONES[theme], QPalette.ColorRole
        palette = QPalette(QColor(tones["button"]), QColor(tones["window"]))
        texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
        colors = dict.fromkeys(texts, theme.ink) | {
            role.Base: theme.background,
            role.ToolTipBase: theme.background,
            role.AlternateBase: tones["stripe"],
            role.Highlight: tones["accent"],
            role.Accent: tones["accent"],
            role.HighlightedText: tones["on_accent"],
            role.PlaceholderText: tones["off"],
        }
        for key, color in colors.items():
            palette.setColor(key, QColor(color))
        for key in texts:
            palette.setColor(QPalette.ColorGroup.Disabled, key, QColor(tones["off"]))
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.setPalette(palette)
        app.setStyleSheet(_SHEET.format(**tones, ink=theme.ink, base=theme.background))
        self.changed.emit()


@cache
def appearance() -> Appearance:
    return Appearance()
