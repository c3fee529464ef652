"""The limit on the engine's own processor time, which a busy machine does not use up.

This module is never compiled: only between lines of Python does a thread let the event loop have its turn.
"""

from time import monotonic, thread_time


class TimeLimitError(Exception):
    pass


class TimeLimit:
    def __init__(self, seconds: float) -> None:
        self._not_before = monotonic() + seconds
        self._deadline = thread_time() + seconds

    def check(self) -> None:
        # A thread's clock takes a system call to read, and never runs ahead of the other.
        if monotonic() >= self._not_before and thread_time() > self._deadline:
            raise TimeLimitError
