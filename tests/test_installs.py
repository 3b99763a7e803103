"""evframe as users get it: from a wheel or a git URL, outside the checkout, with other plugins."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.slow
UV = shutil.which("uv", path=os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]))

# Runs the installed `evframe-gui` script itself, and reports what its window shows.
DRIVE_THE_APP = """
import runpy, sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

def look():
    (window,) = (w for w in app.topLevelWidgets() if hasattr(w, "workbench"))
    if window.problem.text() or (window.session.runner.findings and window.session.engine.idle):
        timer.stop()
        bench = window.workbench
        bench.tabs.setCurrentWidget(bench.details)
        window.go("One Case")
        lists = (bench.method.choice, window.one_case.rule)
        print(window.problem.text(), bench.headline.text(), *window.welcome.cards)
        print(*(choice.itemText(k) for choice in lists for k in range(choice.count())))
        print(*(exhibit.title for exhibit in bench.details.exhibits))
        window.close()

app, timer = QApplication([]), QTimer(interval=100)
timer.timeout.connect(look)
timer.start()
sys.argv = sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


class Environment:
    def __init__(self, folder):
        self.folder = folder
        self.call(UV, "venv", "-q", "--python", sys.executable, "env")
        # The locked versions, so that a new release elsewhere cannot interfere.
        self.call(
            UV,
            "export",
            "-q",
            "--project",
            ROOT,
            "--frozen",
            "--no-emit-project",
            "--no-hashes",
            "-o",
            "pins.txt",
        )

    def call(self, *command):
        variables = os.environ | {"EVFRAME_HOME": str(self.folder / "home"), "PYTHONPATH": ""}
        done = subprocess.run(
            command, cwd=self.folder, env=variables, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def install(self, *requirements):
        self.call(UV, "pip", "install", "-q", "--python", "env", "-c", "pins.txt", *requirements)

    def evframe(self, line):
        return self.call(self.folder / "env/bin/evframe", *line.split())

    def app(self, file):
        return self.call(
            self.folder / "env/bin/python", "-c", DRIVE_THE_APP, "env/bin/evframe-gui", file
        )


def assert_it_works(environment, blobs_csv):
    assert "certain" in environment.evframe(f"run ecm {blobs_csv} --report report.html")
    assert "Decide tree" in environment.evframe("combine example:road-scene")
    for line in ("cluster example:customers", "classify example:loans", "fuse example:graders"):
        assert "At most 5% of the certain" in environment.evframe(f"{line} --out result.xlsx")
    assert "ambiguous" in environment.app("example:customers")


def test_from_a_wheel_with_other_peoples_plugins(tmp_path, blobs_csv):
    environment = Environment(tmp_path)
    environment.call(UV, "build", "-q", "--out-dir", "dist", ROOT)  # through the source archive
    environment.install(*Path(tmp_path, "dist").glob("*.whl"))
    assert_it_works(environment, blobs_csv)

    environment.evframe("new-plugin fresh")
    environment.install(ROOT / "docs" / "example_plugin", tmp_path / "fresh")
    for plugin in ("fresh", "bands"):
        assert "Every check passed" in environment.evframe(f"check-plugin {plugin}")
    assert "algorithm bands, tallies; rule most_precise" in environment.evframe("plugins")
    environment.evframe("run bands example:heights --report bands.html")
    assert "Doubt along the bands" in (tmp_path / "bands.html").read_text()
    assert "rule most_precise" in environment.evframe(
        "combine example:road-scene --rule most_precise"
    )
    shown = environment.app("example:heights")
    for part in ("Bands", "Trust the most precise source", "heights", "Doubt along the bands"):
        assert part in shown


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_from_a_git_url(tmp_path, blobs_csv):
    environment = Environment(tmp_path)
    environment.install(f"evframe @ git+{ROOT.as_uri()}")
    assert_it_works(environment, blobs_csv)
