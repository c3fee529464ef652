"""The judge's first stage: linear scores of each text's n-grams, joined with shapes into one vector."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import log1p
from typing import get_args

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from reorient.judge import features
from reorient.judge.features import RECENT_TURNS, ReplyText, TurnText
from reorient.judge.ngrams import Buckets
from reorient.judge.protocol import Question, ReplyKind

Vector = NDArray[np.float32]

RELATION_SCORES = ("open", "restart", "edits", "follows_up", "starts_new", "chats")
_OPEN_CHAT_SCORES = tuple(f"open_chat_{name}" for name in ("restart", "edits", "follows_up", "starts_new"))
"""Fitted without the chats that were written to be lost or to act, in which additions are far too usual."""
SCORES = {
    "turn": (
        *RELATION_SCORES,
        *_OPEN_CHAT_SCORES,
        "corrects",
        "goes_back",
        "opens",
        "is_shard",
        "is_first_shard",
        "next_open",
        "next_restart",
        "next_starts_new",
        "next_chats",
        "next_done",
    ),
    "words": (
        *RELATION_SCORES,
        *_OPEN_CHAT_SCORES,
        "corrects",
        "goes_back",
        "opens",
        "is_shard",
        "is_first_shard",
    ),
    "marked": (*RELATION_SCORES, *_OPEN_CHAT_SCORES, "is_shard"),
    "passage": ("done",),
    "reply": (*RELATION_SCORES, "done", *get_args(ReplyKind)),
    "system": ("open", "starts_new", "chats", "done"),
}
"""For each text, the log-odds that are read off its n-grams."""

_WIDTHS = {
    **{text: len(SCORES[text]) for text in ("turn", "words", "marked", "passage", "reply")},
    "reply_shape": len(features.read_reply("").shape),
    "shape": len(features.read_turn("", b"").shape),
    "overlaps": features.OVERLAPS,
    "differences": features.DIFFERENCES,
}
COLUMNS = {
    name: slice(end - width, end)
    for (name, width), end in zip(_WIDTHS.items(), accumulate(_WIDTHS.values()), strict=True)
}
"""Where a reading holds each group of numbers."""

WIDTH = sum(_WIDTHS.values())
_ONES = np.ones(4096, np.float32)
"""A product with ones is several times faster than `sum`. No text has more n-grams."""
_NO_SYSTEM = (0,) * (len(SCORES["system"]) + 1)


class Reading(Struct, frozen=True, eq=False):
    """What the first stage made of one turn and the reply before it."""

    turn: TurnText
    scores: Vector
    """Laid out as `COLUMNS` says."""


class Case(Struct, frozen=True):
    """One turn, with all that its judgement follows from."""

    system: Sequence[int]
    number: int
    """How many turns came before it."""
    recent: Sequence[Reading]
    """The last `RECENT_TURNS` of those."""
    reply: ReplyText
    reading: Reading


@dataclass(frozen=True, slots=True)
class NgramModels:
    rarity: bytes
    tables: dict[str, Vector]
    """For each of `SCORES`, a row of weights a bucket; the last row is the bias."""

    def score(self, text: str, buckets: Buckets) -> Vector:
        return score(self.tables[text], buckets)

    def read_system(self, text: str) -> tuple[int, ...]:
        """Rounded, so that a date or a name in a system prompt seldom changes them."""
        if not text.strip():
            return _NO_SYSTEM
        return (1, *map(round, self.score("system", features.system_ngrams(text)).tolist()))

    def read(self, questions: Sequence[Question]) -> list[Case]:
        """A case for each turn, in order.

        Each step is taken for all turns before the next one, since code runs far faster while it repeats.
        """
        turns = [features.read_turn(text, self.rarity) for question in questions for text in question.turns]
        replies = [features.read_reply(text) for question in questions for text in question.replies]
        cases = _cases(questions, iter(turns), iter(replies))
        _fill(cases, "turn", [self.score("turn", features.turn_ngrams(turn)) for turn in turns])
        _fill(cases, "words", [self.score("words", features.word_ngrams(turn)) for turn in turns])
        _fill(cases, "shape", [turn.shape for turn in turns])
        later = [case for case in cases if case.recent]
        for case in later:
            self._score_reply(case)
        self._compare(later)
        return cases

    def _score_reply(self, case: Case) -> None:
        scores, blocks = case.reading.scores, features.reply_blocks(case.reply)
        scores[COLUMNS["passage"]] = passage_scores(self.tables["passage"], blocks).max()
        scores[COLUMNS["reply"]] = self.score("reply", features.reply_ngrams(blocks))
        scores[COLUMNS["reply_shape"]] = case.reply.shape

    def _compare(self, cases: Sequence[Case]) -> None:
        """Each turn with what came before it."""
        texts = [(case.reading.turn, [each.turn for each in case.recent], case.reply) for case in cases]
        marked = [features.marked_ngrams(turn, earlier[-1], reply) for turn, earlier, reply in texts]
        _fill(cases, "marked", [self.score("marked", buckets) for buckets in marked])
        _fill(cases, "overlaps", [features.overlaps(*each) for each in texts])
        differences = [features.differences(turn.whole, earlier[-1].whole) for turn, earlier, _ in texts]
        _fill(cases, "differences", differences)


def _fill(cases: Sequence[Case], group: str, rows: Sequence[Vector | Sequence[float]]) -> None:
    columns = COLUMNS[group]
    for case, row in zip(cases, rows, strict=True):
        case.reading.scores[columns] = row


def _cases(
    questions: Sequence[Question], turns: Iterator[TurnText], replies: Iterator[ReplyText]
) -> list[Case]:
    """Their scores are still zero."""
    cases = []
    for question in questions:
        recent = [judgement.notes for judgement in question.earlier[-RECENT_TURNS:]]
        for number, _ in enumerate(question.turns, len(question.earlier)):
            reading = Reading(next(turns), np.zeros(WIDTH, np.float32))
            cases.append(Case(question.system, number, recent, next(replies), reading))
            recent = [*recent, reading][-RECENT_TURNS:]
    return cases


def score(table: Vector, buckets: Buckets) -> Vector:
    """The sum of the buckets' rows, scaled so that long and short texts compare, plus the bias."""
    scores: Vector = _ONES[: len(buckets)].dot(table.take(buckets, axis=0)) * len(buckets) ** -0.5 + table[-1]
    return scores


def passage_scores(table: Vector, blocks: Buckets) -> Vector:
    """`score` for each two neighbouring blocks. One clause of a long reply may report an action."""
    sums = table.take(blocks).dot(_ONES[: blocks.shape[1]])
    scores: Vector = (sums[:-1] + sums[1:]) * (2 * blocks.shape[1]) ** -0.5 + table[-1]
    return scores


def column(text: str, name: str) -> int:
    """Where a reading holds one of `SCORES`."""
    return COLUMNS[text].start + SCORES[text].index(name)


def network_inputs(case: Case) -> Vector:
    """The turn, the one before, and the mean of the recent ones, since a chat keeps its character."""
    *older, previous = [each.scores for each in case.recent]
    mean = sum(older, previous) / len(case.recent)
    place = np.array([*case.system, log1p(min(case.number, 2 * RECENT_TURNS)), case.number == 1], np.float32)
    return np.concatenate([case.reading.scores, previous, mean[: COLUMNS["marked"].stop], place])
