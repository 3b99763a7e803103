import os
import queue
import subprocess
import sys
import warnings
from contextlib import closing
from pathlib import Path

import pytest

from evframe.learning import report_progress
from evframe_gui._worker._client import Job, Worker

ROOT = Path(__file__).parents[2]


def one_step_among_chances_to_cancel():
    for step in (0, 0, 7, 0):
        report_progress(step)


@pytest.mark.slow
def test_chances_to_cancel_do_not_crowd_out_a_step():
    heard = queue.SimpleQueue()
    job = Job(
        one_step_among_chances_to_cancel,
        on_progress=lambda step, objective: heard.put(step),
        on_done=lambda value: heard.put("done"),
        on_failure=lambda message, details: heard.put(message),
    )
    with closing(Worker({"PYTHONPATH": str(ROOT)})) as worker:
        worker.submit(job)
        assert [heard.get(timeout=60), heard.get(timeout=5)] == [7, "done"]


def talk():
    print("α ∪ 猫 \udcff", flush=True)
    print("x" * 200_000)  # more than a pipe holds
    sys.stderr.write("to stderr: γ\n")
    sys.stdout.buffer.write(b"bytes: \xff\n")
    os.write(1, b"from compiled code\n")
    warnings.warn("a warning: σ", stacklevel=1)
    subprocess.run([sys.executable, "-c", "print('from a child: \\u732b')"], check=True)
    return "done"


def answer_to(function):
    heard = queue.SimpleQueue()
    job = Job(function, on_done=heard.put, on_failure=lambda message, details: heard.put(message))
    with closing(Worker({"PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "cp1252"})) as worker:
        worker.submit(job)
        return heard.get(timeout=60)


def test_whatever_a_job_prints_reaches_standard_error(capsys):
    assert answer_to(talk) == "done"
    printed = capsys.readouterr().err
    for text in ("α ∪ 猫", "stderr: γ", "bytes: ", "compiled code", "warning: σ", "child: 猫"):
        assert text in printed


@pytest.mark.skipif(os.name != "posix", reason="imitates pythonw with a shell")
@pytest.mark.parametrize("redirection", ["<&- >&- 2>&-", "1</dev/null 2</dev/null"])
@pytest.mark.slow
def test_a_job_may_print_when_the_app_has_nowhere_to_print(redirection, tmp_path):
    code = (
        "import sys, pathlib; from tests.gui.test_worker import answer_to, talk; "
        "pathlib.Path(sys.argv[1]).write_text(answer_to(talk))"
    )
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", sys.executable, "-c", code]
    subprocess.run([*command, tmp_path / "answer"], cwd=ROOT, timeout=120)
    assert (tmp_path / "answer").read_text() == "done"
