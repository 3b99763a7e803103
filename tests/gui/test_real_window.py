"""Real keys and clicks in a real window. ``WALK_SEED`` and ``WALK_STEPS`` give other walks."""

import os
import subprocess
import sys

import pytest

from tests.tables import shoppers

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs Xvfb")]

SEED, STEPS = os.environ.get("WALK_SEED", "0"), os.environ.get("WALK_STEPS", "4")


@pytest.fixture
def display():
    """A new X server each time, since one that lost its app may have a key held down."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.mark.parametrize(
    ("script", "example"),
    [
        ("label", "customers"),
        ("pages", "customers"),
        ("pages", "two-moons"),
        ("pages", "loans"),
        ("pages", "flats"),
        ("pages", "graders"),
        ("menus", "customers"),
    ],
)
def test_the_app_survives(script, example, display, tmp_path, pytestconfig):
    (work := tmp_path / "work").mkdir()
    shoppers().to_csv(work / "shop.csv", index=False)
    # Nothing else is inherited, so the app finds no desktop and none of the user's settings.
    environment = {
        **dict.fromkeys(("HOME", "TMPDIR", "XDG_RUNTIME_DIR", "NUMBA_CACHE_DIR"), str(tmp_path)),
        "PATH": os.environ["PATH"],
        "PYTHONPATH": os.pathsep.join([str(pytestconfig.rootpath), *sys.path]),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONFAULTHANDLER": "1",
        "OMP_NUM_THREADS": "1",
        "LANG": "C.UTF-8",
        "DISPLAY": display,
        "QT_QPA_PLATFORM": "xcb",
        "DBUS_SESSION_BUS_ADDRESS": "disabled:",
        "MALLOC_PERTURB_": "165",  # freed memory is overwritten, so that using it crashes
    }
    command = [sys.executable, "-m", "tests.gui.walk", script, f"example:{example}", SEED, STEPS]
    with (log := tmp_path / "steps.log").open("w") as output:
        try:
            ending = subprocess.run(
                command, cwd=work, env=environment, stdout=output, stderr=output, timeout=900
            ).returncode
        except subprocess.TimeoutExpired:
            ending = "a hang"
    lines = log.read_text("utf-8").splitlines()
    if ending != 0 or "The end." not in lines:
        heading = f"WALK_SEED={SEED} WALK_STEPS={STEPS} ended with {ending}. The last of {log}:"
        pytest.fail("\n".join([heading, *lines[-80:]]), pytrace=False)
