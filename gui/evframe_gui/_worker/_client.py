"""A process that does the fits, so that one which hangs or crashes costs only that run."""

from __future__ import annotations

import io
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from evframe.files import Table

CANCEL_GRACE = 0.4
"""Seconds that a fit gets to stop by itself before its process is ended."""
_NO_WINDOW = 0x08000000
"""On Windows, a console program that the app starts must not flash a console."""


@dataclass(eq=False)
class Job:
    """One call in the worker. The callbacks run on a background thread, and never after a cancel.

    ``on_failure`` gets a plain message, and a traceback if the cause is not bad input.
    """

    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    keywords: Mapping[str, Any] = field(default_factory=dict)
    on_done: Callable[[Any], None] = lambda value: None
    on_failure: Callable[[str, str], None] = lambda message, details: None
    on_progress: Callable[[int, float | None], None] = lambda iteration, objective: None
    on_notice: Callable[[str], None] = lambda message: None
    cancelled: bool = False
    """Set this to drop the job. If it has begun, it runs on until it is interrupted."""


class Worker:
    """Runs jobs one at a time in a process of its own, which starts and warms up at once.

    A process that dies is replaced. The process and its children end with this one, even if this
    one is killed. A ``Table`` given as a job's first argument is sent once, and kept there.
    """

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        self._environment = {**os.environ, **(environment or {})}
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._process: _Process | None = None
        self._current: Job | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="evframe worker", daemon=True)
        self._thread.start()

    @property
    def pid(self) -> int | None:
        """The process's identifier, once it has started."""
        return self._process.child.pid if self._process else None

    def submit(self, job: Job) -> Job:
        """Queue a job. Its function must be importable by name."""
        self._jobs.put(job)
        return job

    def interrupt(self) -> None:
        """Ask the running job to stop, and end its process if it does not."""
        with self._lock:
            if (job := self._current) is None or (process := self._process) is None:
                return
        threading.Thread(target=process.send, args=("cancel", id(job)), daemon=True).start()
        timer = threading.Timer(CANCEL_GRACE, self._end_if_running, (job,))
        timer.daemon = True
        timer.start()

    def close(self) -> None:
        """End the process now, whatever it is doing."""
        with self._lock:
            self._closed = True
            if self._process:
                self._process.kill()
        self._jobs.put(None)
        self._thread.join(5)

    def _end_if_running(self, job: Job) -> None:
        with self._lock:
            if self._current is job and self._process:
                self._process.kill()

    def _serve(self) -> None:
        while self._ready() and (job := self._jobs.get()) is not None:
            if not job.cancelled and (process := self._ready(job)):
                kind, *content = self._attend(process, job)
                with self._lock:
                    self._current = None
                if not (job.cancelled or self._closed):
                    (job.on_done if kind == "done" else job.on_failure)(*content)
        if self._process:
            self._process.release()

    def _ready(self, job: Job | None = None) -> _Process | None:
        with self._lock:
            if self._closed:
                return None
            if self._process is None or not self._process.alive:
                if self._process:
                    self._process.release()
                self._process = _Process(self._environment)
            self._current = job
            return self._process

    def _attend(self, process: _Process, job: Job) -> tuple[Any, ...]:
        arguments = job.arguments
        if uses_table := bool(arguments) and isinstance(arguments[0], Table):
            table, arguments = arguments[0], arguments[1:]
            if process.table is not table:
                process.table = table
                process.send("table", table)
        try:
            call = pickle.dumps((job.function, arguments, dict(job.keywords)), protocol=5)
        except Exception as error:
            return "failed", f"The job cannot be sent to the worker: {error}", ""
        process.send("job", id(job), uses_table, call)
        while message := process.receive():
            kind, *content = message
            if kind in ("done", "failed"):
                return message
            if not job.cancelled:
                (job.on_progress if kind == "progress" else job.on_notice)(*content)
        return "failed", process.cause_of_death(), ""


class _Process:
    """Messages are pickled, but only ever between this program and its own child."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        posix = os.name == "posix"
        options: dict[str, Any] = {"process_group": 0} if posix else {"creationflags": _NO_WINDOW}
        self.child = subprocess.Popen(
            [sys.executable, "-P", "-m", "evframe_gui._worker._server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Never inherited: under pythonw, subprocess would hand on a pipe with no reader.
            stderr=subprocess.PIPE,
            env={**environment, "PYTHONIOENCODING": "utf-8:backslashreplace"},
            **options,
        )
        self._echo = threading.Thread(target=_echo, args=(self.child.stderr,), daemon=True)
        self._echo.start()
        # A fit stuck in compiled code cannot notice that the app is gone, so a shell waits on a
        # pipe from the app, and ends the whole group when that closes.
        self.watch = None
        if posix:
            watch, group = ["/bin/sh", "-c", "read _; kill -9 0"], self.child.pid
            self.watch = subprocess.Popen(watch, stdin=subprocess.PIPE, process_group=group)
        self.table: Table | None = None
        self._killed = False
        self._writing = threading.Lock()

    @property
    def alive(self) -> bool:
        return not self._killed and self.child.poll() is None

    def send(self, *message: Any) -> None:
        assert self.child.stdin
        with self._writing, suppress(OSError, ValueError):  # receive() reports the death
            pickle.dump(message, self.child.stdin, protocol=5)
            self.child.stdin.flush()

    def receive(self) -> tuple[Any, ...] | None:
        assert self.child.stdout
        try:
            return pickle.load(self.child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            return None
        except Exception as error:
            self.kill()  # the rest of the message is still in the pipe
            return "failed", f"The answer could not be read: {error!r}", ""

    def kill(self) -> None:
        if self._killed:
            return
        self._killed = True
        if os.name == "posix":
            with suppress(OSError):
                os.killpg(self.child.pid, signal.SIGKILL)
        else:
            subprocess.run(
                ["taskkill", "/F", "/T", "/PID", str(self.child.pid)],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                creationflags=_NO_WINDOW,
            )

    def release(self) -> None:
        self.kill()
        for process in filter(None, (self.child, self.watch)):
            process.wait()
            for pipe in filter(None, (process.stdin, process.stdout)):
                with suppress(OSError):
                    pipe.close()
        self._echo.join(1)  # a process that left the group may still hold the pipe

    def cause_of_death(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self.child.wait(1)
        self.kill()
        code = self.child.wait()
        cause = (
            "was killed, most likely for lack of memory"
            if code == -9
            else f"ended with code {code}"
        )
        return f"The method's process {cause}. Your table and earlier runs are safe."


def _echo(printed: BinaryIO) -> None:
    """Pass on what the worker prints, if there is anywhere to show it."""
    with io.TextIOWrapper(printed, "utf-8", "backslashreplace") as lines:
        for line in lines:
            if sys.stderr:
                with suppress(OSError, ValueError):
                    sys.stderr.write(line)
