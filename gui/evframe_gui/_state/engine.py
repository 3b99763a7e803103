"""Work off the main thread, with its outcome delivered on it. A late answer is dropped."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeAlias

from PySide6.QtCore import QObject, Qt, Signal

from evframe._frontend import describe_failure
from evframe_gui._worker._client import Job, Worker

OnFailure: TypeAlias = Callable[[str, str], None]


class Engine(QObject):
    """Each piece of work has a channel, and only a channel's latest work is ever answered."""

    progressed = Signal(object, int, object)
    noticed = Signal(str)
    _arrived = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._worker = Worker()
        self._latest: dict[Hashable, object] = {}
        self._writers: list[threading.Thread] = []
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self._latest

    @property
    def worker_pid(self) -> int | None:
        return self._worker.pid

    def in_thread(
        self,
        channel: Hashable,
        work: Callable[[], Any],
        on_done: Callable[[Any], None],
        on_failure: OnFailure,
        *,
        writes: bool = False,
    ) -> None:
        """For evframe's own code. Closing the app waits for work that ``writes`` a file."""
        self.drop(channel)
        ticket = self._latest[channel] = object()

        def attempt() -> None:
            try:
                self._post(channel, ticket, on_done, work())
            except Exception as error:
                self._post(channel, ticket, on_failure, *describe_failure(error))

        thread = threading.Thread(target=attempt, daemon=True)
        if writes:
            self._writers = [*filter(threading.Thread.is_alive, self._writers), thread]
        thread.start()

    def in_worker(
        self,
        channel: Hashable,
        call: partial[Any],
        on_done: Callable[[Any], None],
        on_failure: OnFailure,
    ) -> None:
        """For anything that runs a plugin's code."""
        self.drop(channel)
        job = self._latest[channel] = Job(call.func, call.args, call.keywords)
        job.on_done = partial(self._post, channel, job, on_done)
        job.on_failure = partial(self._post, channel, job, on_failure)
        job.on_progress = partial(self.progressed.emit, channel)
        job.on_notice = self.noticed.emit
        self._worker.submit(job)

    def drop(self, channel: Hashable) -> None:
        """Lose interest in a channel's work. What has begun runs on."""
        if isinstance(job := self._latest.pop(channel, None), Job):
            job.cancelled = True

    def cancel(self, channel: Hashable) -> None:
        """Stop a channel's work, and whatever it is stuck behind in the worker."""
        if isinstance(self._latest.get(channel), Job):
            self.drop(channel)
            self._worker.interrupt()

    def restart_worker(self) -> None:
        self._worker.close()
        self._latest = {k: v for k, v in self._latest.items() if not isinstance(v, Job)}
        self._worker = Worker()

    def finish_writing(self) -> None:
        for thread in self._writers:
            thread.join()

    def close(self) -> None:
        self._latest.clear()
        self._worker.close()
        self.finish_writing()

    def _post(self, channel: Hashable, ticket: object, callback: Any, *values: Any) -> None:
        if self._latest.get(channel) is ticket:
            self._arrived.emit(partial(self._answer, channel, ticket, callback, values))

    def _answer(self, channel: Hashable, ticket: object, callback: Any, values: Any) -> None:
        if self._latest.get(channel) is ticket:
            del self._latest[channel]
            callback(*values)

    def _deliver(self, answer: Callable[[], None]) -> None:
        answer()
