"""On a busy server, the new turns of several requests are judged together, in far less time each."""

import asyncio
from contextlib import suppress

from reorient.judge import Judge, Judgement, Question

_ROUNDS = 4
"""Of the event loop, in which more questions may come. On an idle server they take microseconds."""
_ENOUGH_TURNS = 128
"""Streams pause while a batch is judged, so with this many turns it waits for no more."""

Answer = asyncio.Future[list[Judgement]]


class JudgeQueue:
    """For one event loop. An answer does not depend on which other questions came with it."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._waiting: list[tuple[Question, Answer]] = []

    def ask(self, question: Question) -> Answer:
        loop = asyncio.get_running_loop()
        answer: Answer = loop.create_future()
        if not self._waiting:
            loop.call_soon(self._gather, _ROUNDS)
        self._waiting.append((question, answer))
        return answer

    def _gather(self, rounds: int) -> None:
        if rounds and sum([len(question.turns) for question, _ in self._waiting]) < _ENOUGH_TURNS:
            asyncio.get_running_loop().call_soon(self._gather, rounds - 1)
        else:
            self._answer()

    def _answer(self) -> None:
        batch, self._waiting = self._waiting, []
        judged: list[list[Judgement]] = [[] for _ in batch]
        # One chat's fault must not be another's. Without an answer, each asks the judge itself.
        with suppress(Exception):
            judged = self._judge.judge([question for question, _ in batch])
        for (_, answer), judgements in zip(batch, judged, strict=True):
            if not answer.cancelled():
                answer.set_result(judgements)
