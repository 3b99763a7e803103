"""The worker's own side: it reads jobs from standard input, and answers on standard output."""

from __future__ import annotations

import importlib
import logging
import os
import pickle
import queue
import sys
import threading
import time
from typing import Any, BinaryIO

from evframe._frontend import describe_failure, describe_progress
from evframe.learning import Cancelled, listen_to_progress

_PROGRESS_INTERVAL = 0.05


class _Server(logging.Handler):
    def __init__(self, requests: BinaryIO, answers: BinaryIO) -> None:
        super().__init__(logging.INFO)
        self.requests, self.answers = requests, answers
        self.jobs: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()
        self.writing = threading.Lock()
        self.current = self.cancelled = None
        self.reported = 0.0

    def emit(self, record: logging.LogRecord) -> None:
        self.send("notice", record.getMessage())

    def send(self, *message: Any) -> None:
        data = pickle.dumps(message, protocol=5)
        with self.writing:
            self.answers.write(data)
            self.answers.flush()

    def listen(self) -> None:
        table = None
        try:
            while True:
                kind, *content = pickle.load(self.requests)
                if kind == "table":
                    (table,) = content
                elif kind == "cancel":
                    (self.cancelled,) = content
                else:
                    self.cancelled = None
                    self.jobs.put((table, *content))
        finally:
            os._exit(0)

    def progress(self, iteration: int, objective: float | None) -> None:
        if self.cancelled == self.current:
            raise Cancelled
        if not describe_progress(iteration, objective):  # it would crowd out the real steps
            return
        if (now := time.monotonic()) > self.reported + _PROGRESS_INTERVAL:
            self.reported = now
            self.send("progress", iteration, objective)

    def serve(self) -> None:
        while True:
            table, self.current, uses_table, call = self.jobs.get()
            self.reported = 0.0
            try:
                function, arguments, keywords = pickle.loads(call)
                if uses_table:
                    arguments = (table, *arguments)
                with listen_to_progress(self.progress):
                    self.send("done", function(*arguments, **keywords))
            except (Exception, SystemExit) as error:
                self.send("failed", *describe_failure(error))


def main() -> None:
    # The pipes move to private descriptors, so that a plugin may print or read as it likes.
    server = _Server(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr  # which is flushed line by line, and this process ends by being killed
    logger = logging.getLogger("evframe")
    logger.setLevel(logging.INFO)
    logger.addHandler(server)
    threading.Thread(target=server.listen, daemon=True).start()
    importlib.import_module("evframe.learning._base")  # the slow import, before anyone waits on it
    server.serve()


if __name__ == "__main__":
    main()
