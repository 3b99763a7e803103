"""Records a release, for later code to be held to: `python -m tests.release.record FOLDER`.

Run it on the released commit alone. These are the only expected values that come from our own code.
"""

import shutil
import sys
from pathlib import Path

from evframe.plugin import discover
from tests.release.jobs import record_jobs
from tests.release.methods import record_methods
from tests.release.wrappers import record_wrappers
from tests.support import ROOT
from tests.tables import tickets


def record(folder):
    recorded = {path.parent.name for path in Path(__file__).parent.glob("*/*/run.csv")}
    on_rows = {a.name for a in discover().algorithms.values() if a.task != "fusion"}
    folder.mkdir()
    shutil.copy(ROOT / "tests" / "public_api.txt", folder / "names.txt")
    record_methods(folder, sorted(on_rows - recorded))
    record_wrappers(folder, tickets(120))
    record_jobs(folder / "jobs")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
