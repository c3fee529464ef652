"""On a busy server, the new turns of several requests are judged together, in far less time each."""

import asyncio
from contextlib import suppress

from reorient.judge import Judge, Judgement, Question

_ROUNDS = 4
"""Of the event loop, in which more questions may come. On an idle server they take microseconds."""
_MOST_TURNS = 32
"""Streams wait while a batch is judged, and a larger one would save little."""

Answer = asyncio.Future[list[Judgement]]


class JudgeQueue:
    """For one event loop. An answer does not depend on which other questions came with it."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._waiting: list[tuple[Question, Answer]] = []
        self._turns = 0

    def ask(self, question: Question) -> Answer:
        loop = asyncio.get_running_loop()
        answer: Answer = loop.create_future()
        if not self._waiting:
            loop.call_soon(self._wait, _ROUNDS)
        self._waiting.append((question, answer))
        self._turns += len(question.turns)
        if self._turns >= _MOST_TURNS:
            self._answer()
        return answer

    def _wait(self, rounds: int) -> None:
        if not self._waiting:
            return
        if rounds:
            asyncio.get_running_loop().call_soon(self._wait, rounds - 1)
        else:
            self._answer()

    def _answer(self) -> None:
        batch, self._waiting, self._turns = self._waiting, [], 0
        judged: list[list[Judgement]] = [[] for _ in batch]
        # One chat's fault must not be another's. Without an answer, each asks the judge itself.
        with suppress(Exception):
            judged = self._judge.judge([question for question, _ in batch])
        for (_, answer), judgements in zip(batch, judged, strict=True):
            if not answer.cancelled():
                answer.set_result(judgements)
