"""The limit on the engine's own processor time, which a busy machine does not use up."""

from time import monotonic, thread_time

_SECONDS_A_MESSAGE = 0.0005
"""Two or three times what a message takes, so that the clock seldom has the last word."""


class TimeLimitError(Exception):
    pass


def is_too_long(messages: int, seconds: float) -> bool:
    """Decided by the count alone, so that a warm cache does not change whether a chat is judged."""
    return messages * _SECONDS_A_MESSAGE > seconds


class TimeLimit:
    def __init__(self, seconds: float) -> None:
        self._not_before = monotonic() + seconds
        self._deadline = thread_time() + seconds

    def check(self) -> None:
        # A thread's clock takes a system call to read, and never runs ahead of the other.
        if monotonic() >= self._not_before and thread_time() > self._deadline:
            raise TimeLimitError


UNLIMITED = TimeLimit(float("inf"))
