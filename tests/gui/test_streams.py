"""A plugin may print as it loads, in an app that was started without a console."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

PLUGIN = """
import sys, warnings
print("α ∪ 猫", flush=True)
sys.stdout.buffer.write(b"bytes")
sys.stdout.flush()
sys.stderr.write("γ\\n")
warnings.warn("σ")
assert not sys.stderr.isatty()
from tests.sample_plugins import evframe_algorithms
"""
APP = """
import pathlib, sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from evframe.plugin import discover
from evframe_gui import main

app = QApplication([])
QTimer.singleShot(0, app.quit)
code = main([])
(plugin,) = (each for each in discover().plugins if each.name == "talker")
pathlib.Path("cause").write_text(plugin.cause, "utf-8")
sys.exit(code)
"""


@pytest.mark.skipif(os.name != "posix", reason="imitates pythonw with a shell")
@pytest.mark.parametrize(
    "redirection", ["<&- >&- 2>&-", "1</dev/null 2</dev/null"], ids=["none", "invalid"]
)
def test_a_plugin_that_prints_still_loads(redirection, tmp_path, pytestconfig):
    (info := tmp_path / "talker-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: talker\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[evframe]\ntalker = talker\n")
    (tmp_path / "talker.py").write_text(PLUGIN, "utf-8")
    environment = os.environ | {
        "EVFRAME_HOME": str(tmp_path),
        "PYTHONIOENCODING": "cp1252",
        "PYTHONPATH": os.pathsep.join([str(tmp_path), str(pytestconfig.rootpath)]),
    }
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", sys.executable, "-c", APP]
    ended = subprocess.run(command, cwd=tmp_path, env=environment, timeout=120)
    assert (tmp_path / "cause").read_text("utf-8") == ""
    assert ended.returncode == 0
