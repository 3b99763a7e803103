import queue
from contextlib import closing
from pathlib import Path

from evframe.learning import report_progress
from evframe.runs.worker._client import Job, Worker


def one_step_among_chances_to_cancel():
    for step in (0, 0, 7, 0):
        report_progress(step)


def test_chances_to_cancel_do_not_crowd_out_a_step():
    heard = queue.SimpleQueue()
    job = Job(
        one_step_among_chances_to_cancel,
        on_progress=lambda step, objective: heard.put(step),
        on_done=lambda value: heard.put("done"),
        on_failure=lambda message, details: heard.put(message),
    )
    with closing(Worker({"PYTHONPATH": str(Path(__file__).parents[2])})) as worker:
        worker.submit(job)
        assert [heard.get(timeout=60), heard.get(timeout=5)] == [7, "done"]
