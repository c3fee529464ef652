"""The judge's first stage: linear scores of each text's n-grams, joined with shapes into one vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import log1p
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from reorient.judge import features
from reorient.judge.features import RECENT_TURNS, ReplyText, TurnText
from reorient.judge.ngrams import Buckets
from reorient.judge.protocol import ReplyKind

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
_NO_SYSTEM = (0,) * (len(SCORES["system"]) + 1)


@dataclass(frozen=True, slots=True)
class Reading:
    """What the first stage made of one turn and the reply before it."""

    turn: TurnText
    scores: Vector
    """Laid out as `COLUMNS` says."""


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

    def read(self, earlier: Sequence[Reading], reply: ReplyText, text: str) -> Reading:
        """`earlier` holds the readings of the last `RECENT_TURNS` turns."""
        turn = features.read_turn(text, self.rarity)
        scores = np.zeros(WIDTH, np.float32)
        scores[COLUMNS["turn"]] = self.score("turn", features.turn_ngrams(turn))
        scores[COLUMNS["words"]] = self.score("words", features.word_ngrams(turn))
        scores[COLUMNS["shape"]] = turn.shape
        if earlier:
            scores[COLUMNS["marked"]] = self.score(
                "marked", features.marked_ngrams(turn, earlier[-1].turn, reply)
            )
            scores[COLUMNS["passage"]] = passage_scores(self.tables["passage"], reply.blocks).max()
            scores[COLUMNS["reply"]] = self.score("reply", features.reply_ngrams(reply))
            scores[COLUMNS["reply_shape"]] = reply.shape
            scores[COLUMNS["overlaps"]] = features.overlaps(turn, [each.turn for each in earlier], reply)
            scores[COLUMNS["differences"]] = features.differences(turn.whole, earlier[-1].turn.whole)
        return Reading(turn, scores)


def score(table: Vector, buckets: Buckets) -> Vector:
    """The sum of the buckets' rows, scaled so that long and short texts compare, plus the bias."""
    scale = np.full(len(buckets), len(buckets) ** -0.5, np.float32)
    scores: Vector = scale.dot(table.take(buckets, axis=0)) + table[-1]
    return scores


def passage_scores(table: Vector, blocks: Buckets) -> Vector:
    """`score` for each two neighbouring blocks. One clause of a long reply may report an action."""
    sums = table.take(blocks).sum(axis=1)
    scores: Vector = (sums[:-1] + sums[1:]) * (2 * blocks.shape[1]) ** -0.5 + table[-1]
    return scores


def column(text: str, name: str) -> int:
    """Where a reading holds one of `SCORES`."""
    return COLUMNS[text].start + SCORES[text].index(name)


def network_inputs(
    system: Sequence[int], earlier: Sequence[Reading], reading: Reading, number: int
) -> Vector:
    """The turn, the one before, and the mean of the recent ones, since a chat keeps its character.

    `number` counts all earlier turns.
    """
    recent = sum([each.scores for each in earlier[:-1]], earlier[-1].scores) / len(earlier)
    place = np.array([*system, log1p(min(number, 2 * RECENT_TURNS)), number == 1], np.float32)
    return np.concatenate([reading.scores, earlier[-1].scores, recent[: COLUMNS["marked"].stop], place])
