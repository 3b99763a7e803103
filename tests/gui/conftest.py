import gc

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from evframe_gui._widgets.shared.appearance import appearance
from tests.gui.user import User


@pytest.fixture
def start(qtbot, tmp_path, monkeypatch):
    """Starts the app, with its settings in a folder of the test's own."""
    monkeypatch.setenv("EVFRAME_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    users = []

    def start():
        monkeypatch.setenv("EVFRAME_DISABLE_PLUGINS", "")
        users.append(User(qtbot))
        return users[-1]

    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    yield start
    for user in users:
        user.session.close()
        user.window.hide()
        user.window.deleteLater()
    qtbot.wait(1)
    appearance().choose("system")
    gc.enable()


@pytest.fixture
def user(start):
    return start()
