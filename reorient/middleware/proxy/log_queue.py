"""Writes the log from a thread, so that a full pipe or a slow disk holds up no chat."""

import contextlib
import logging
import os
import queue
import threading
import time

MAX_WAITING = 20_000
_FLUSH_SECONDS = 2.0
_GATHERING_SECONDS = 0.05
# A pipe takes this much in one piece, so the lines of several workers do not mix.
_BATCH_BYTES = 4096
_STDERR = 2


class LogQueue(logging.Handler):
    """While `MAX_WAITING` lines wait, further ones are lost.

    A `QueueHandler` would copy each record. A `StreamHandler` behind it would hold locks while it writes,
    so a full pipe would hang the exit.
    """

    def __init__(self, descriptor: int = _STDERR) -> None:
        super().__init__()
        self._descriptor = descriptor
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._batch = b""
        self._queued = self._taken = self._written = 0
        threading.Thread(target=self._run, name="reorient-log", daemon=True).start()

    @property
    def waiting(self) -> int:
        """How many lines are yet to be written."""
        return self._queued - self._written

    def emit(self, record: logging.LogRecord) -> None:
        if self.waiting >= MAX_WAITING:
            return
        try:
            line = f"{self.format(record)}\n".encode(errors="backslashreplace")
        except Exception:  # noqa: BLE001 - as every handler does
            self.handleError(record)
            return
        self._queued += 1
        self._lines.put(line)

    def flush(self) -> None:
        """Called at exit. It does not wait for ever on a log that nobody reads."""
        deadline = time.monotonic() + _FLUSH_SECONDS
        while self.waiting and time.monotonic() < deadline:
            time.sleep(0.01)

    def _run(self) -> None:
        """Writes several lines at once, since each write takes the interpreter from the event loop."""
        while True:
            line = self._lines.get()
            if len(self._batch) + len(line) > _BATCH_BYTES:
                self._write()
            self._batch += line
            self._taken += 1
            if self._lines.empty():
                self._write()
                time.sleep(_GATHERING_SECONDS)

    def _write(self) -> None:
        batch, self._batch = self._batch, b""
        with contextlib.suppress(OSError):
            while batch:
                batch = batch[os.write(self._descriptor, batch) :]
        self._written = self._taken
