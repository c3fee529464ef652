"""The judge that ships: n-gram scores and overlaps go into small networks, which give the probabilities."""

from collections.abc import Callable, Sequence
from math import exp
from typing import Any, get_args

import numpy as np

from reorient.judge import features
from reorient.judge.features import RECENT_TURNS, ReplyText
from reorient.judge.inputs import COLUMNS, Reading, Vector, column, network_inputs
from reorient.judge.protocol import Judgement, Relations, ReplyKind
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

    def judge(self, system: Any, earlier: Sequence[Judgement], reply: str, turn: str) -> Judgement:
        recent: list[Reading] = [judgement.notes for judgement in earlier[-RECENT_TURNS:]]
        reply_text = features.read_reply(reply)
        reading = self.weights.ngrams.read(recent, reply_text, turn)
        scores = reading.scores.tolist()
        goes_back, opens = [_sigmoid((scores[one] + scores[other]) / 2) for one, other in _MARKS]
        relations, done, corrects, kind = Relations(starts_new=1.0), 0.0, 0.0, _KINDS[-1]
        start, start_probability = len(earlier), 1.0
        if earlier:
            inputs = network_inputs(system, recent, reading, len(earlier))
            *of_relations, of_done = self._logits(inputs, recent, reading, reply_text).tolist()
            relations, done = Relations(*_softmax(of_relations)), _sigmoid(of_done)
            kind = self._kind(reply_text, reading.scores[REPLY_COLUMNS])
            start_probability = 1 - relations.open
            if relations.open >= CONTINUES:
                corrects = _sigmoid(self.weights.corrects.logits(inputs).item())
                start, start_probability = _start_of_request(earlier)
        keywords = reading.turn.keywords
        return Judgement(
            relations, start, start_probability, done, kind, corrects, goes_back, opens, keywords, reading
        )

    def logits(
        self,
        system: Sequence[int],
        recent: Sequence[Reading],
        reading: Reading,
        reply: ReplyText,
        number: int,
    ) -> Vector:
        """Those of the relations, then that of "done"."""
        return self._logits(network_inputs(system, recent, reading, number), recent, reading, reply)

    def _logits(
        self, inputs: Vector, recent: Sequence[Reading], reading: Reading, reply: ReplyText
    ) -> Vector:
        logits = np.concatenate([self.weights.relation.logits(inputs), self.weights.done.logits(inputs)])
        for adjust in self.adjustments:
            logits = adjust(logits, reading, recent, reply)
        return logits

    def reply_kind(self, reply: str) -> ReplyKind:
        text = features.read_reply(reply)
        scores = self.weights.ngrams.score("reply", features.reply_ngrams(text))
        return self._kind(text, np.concatenate([scores, np.array(text.shape, np.float32)]))

    def _kind(self, reply: ReplyText, inputs: Vector) -> ReplyKind:
        return _KINDS[self.weights.reply_kind.logits(inputs).argmax()] if reply.lowered else "missing"


def _start_of_request(earlier: Sequence[Judgement]) -> tuple[int, float]:
    """The turn at which the last turn's request began, and the probability of that."""
    last = earlier[-1]
    if last.request_start == len(earlier) - 1:
        return last.request_start, last.start_probability
    return last.request_start, last.start_probability * last.relations.open


def _softmax(logits: Sequence[float]) -> list[float]:
    top = max(logits)
    powers = [exp(logit - top) for logit in logits]
    total = sum(powers)
    return [round(power / total, _DIGITS) for power in powers]


def _sigmoid(logit: float) -> float:
    return round(1 / (1 + exp(min(-logit, 50))), _DIGITS)
