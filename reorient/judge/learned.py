"""The judge that ships: n-gram scores and overlaps go into small networks, which give the probabilities."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from math import exp
from typing import get_args

import numpy as np

from reorient.judge import features
from reorient.judge.features import ReplyText
from reorient.judge.inputs import COLUMNS, Case, Reading, Vector, column, network_inputs
from reorient.judge.protocol import Judgement, Question, Relations, ReplyKind
from reorient.judge.weights import Weights

CONTINUES = 0.45
"""A turn whose request is this likely to be open belongs to it, should a later turn restate that request."""

REPLY_COLUMNS = slice(COLUMNS["reply"].start, COLUMNS["reply_shape"].stop)

Adjustment = Callable[[Vector, Reading, Sequence[Reading], ReplyText], Vector]
"""From the logits of the relations and of "done", and the readings behind them, to better logits."""

_KINDS: tuple[ReplyKind, ...] = get_args(ReplyKind)
_MARKS = [(column("turn", name), column("words", name)) for name in ("goes_back", "opens")]
_DIGITS = 4
"""Processors may differ in the last digits, and replicas should decide alike."""


class LearnedJudge:
    def __init__(self, weights: Weights, adjustments: Sequence[Adjustment] = ()) -> None:
        self.weights = weights
        self.adjustments = tuple(adjustments)

    def read_system(self, text: str) -> tuple[int, ...]:
        return self.weights.ngrams.read_system(text)

    def judge(self, questions: Sequence[Question]) -> list[list[Judgement]]:
        cases = self.weights.ngrams.read(questions)
        later = [case for case in cases if case.recent]
        outputs, unanswered = self._outputs(later), iter(cases)
        answers = []
        for question in questions:
            last, answer = question.earlier[-1] if question.earlier else None, []
            for case in islice(unanswered, len(question.turns)):
                last = _later_judgement(case, last, *next(outputs)) if last else _first_judgement(case)
                answer.append(last)
            answers.append(answer)
        return answers

    def _outputs(self, cases: Sequence[Case]) -> Iterator[tuple[list[float], float, ReplyKind]]:
        """For each case: the logits of the relations and "done", that of "corrects", the reply's kind."""
        # A generator, so that none of this runs where all turns are first ones and `cases` is empty.
        weights, inputs = self.weights, np.array([network_inputs(case) for case in cases])
        logits = np.concatenate([weights.relation.logits(inputs), weights.done.logits(inputs)], axis=1)
        for adjust in self.adjustments:
            for at, case in enumerate(cases):
                logits[at] = adjust(logits[at], case.reading, case.recent, case.reply)
        corrects = weights.corrects.logits(inputs).ravel().tolist()
        kinds = self._kinds([case.reply for case in cases], inputs[:, REPLY_COLUMNS])
        yield from zip(logits.tolist(), corrects, kinds, strict=True)

    def reply_kind(self, reply: str) -> ReplyKind:
        text = features.read_reply(reply)
        scores = self.weights.ngrams.score("reply", features.reply_ngrams(features.reply_blocks(text)))
        return self._kinds([text], np.array([[*scores, *text.shape]], np.float32))[0]

    def _kinds(self, replies: Sequence[ReplyText], inputs: Vector) -> list[ReplyKind]:
        best = self.weights.reply_kind.logits(inputs).argmax(axis=1).tolist()
        return [_KINDS[at] if reply.lowered else "missing" for reply, at in zip(replies, best, strict=True)]


def _first_judgement(case: Case) -> Judgement:
    return Judgement(Relations(starts_new=1.0), 0, 1.0, 0.0, "missing", 0.0, *_of_turn_alone(case.reading))


def _later_judgement(
    case: Case, last: Judgement, logits: Sequence[float], corrects: float, kind: ReplyKind
) -> Judgement:
    relations, done = Relations(*_softmax(logits[:-1])), _sigmoid(logits[-1])
    if relations.open < CONTINUES:
        start, start_probability, corrects = case.number, 1 - relations.open, 0.0
    else:
        start, start_probability, corrects = last.request_start, last.start_probability, _sigmoid(corrects)
        if start != case.number - 1:
            start_probability *= last.relations.open
    return Judgement(relations, start, start_probability, done, kind, corrects, *_of_turn_alone(case.reading))


def _of_turn_alone(reading: Reading) -> tuple[float, float, frozenset[str], Reading]:
    """A judgement's last fields."""
    score = reading.scores.item
    goes_back, opens = [_sigmoid((score(one) + score(other)) / 2) for one, other in _MARKS]
    return goes_back, opens, reading.turn.keywords, reading


def _softmax(logits: Sequence[float]) -> list[float]:
    top = max(logits)
    powers = [exp(logit - top) for logit in logits]
    total = sum(powers)
    return [round(power / total, _DIGITS) for power in powers]


def _sigmoid(logit: float) -> float:
    return round(1 / (1 + exp(min(-logit, 50))), _DIGITS)
