"""What `reorient learn` makes: a correction to the logits of the judge that ships, and thresholds.

Users keep such files across releases. So a correction reads nothing that depends on the layout of the
weights, and what it reads may only grow at the end: a test pins it.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from reorient.judge import features
from reorient.judge.features import ReplyText
from reorient.judge.inputs import COLUMNS, Reading, Vector, score
from reorient.judge.learned import LearnedJudge
from reorient.judge.ngrams import BUCKETS, Buckets, character_ngrams
from reorient.judge.protocol import LABELS
from reorient.judge.words import both_ends
from reorient.settings.policy import Thresholds

OUTPUTS = len(LABELS) + 1
"""The relations, then "done"."""
DENSE_WIDTHS = {
    "logits": OUTPUTS,
    **{name: COLUMNS[name].stop - COLUMNS[name].start for name in ("overlaps", "shape")},
}
"""The groups of numbers in `AdapterInputs.dense`, in order."""

_TRUST_OVER_OTHER_WEIGHTS = 0.5
"""Later weights may have learned all of the correction themselves, or none of it."""


class AdapterInputs(NamedTuple):
    dense: Vector
    ngrams: Buckets

    @property
    def logits(self) -> Vector:
        return self.dense[:OUTPUTS]


def adapter_inputs(logits: Vector, reading: Reading, reply: ReplyText) -> AdapterInputs:
    """The n-grams are those of the turn's words and its start, and of the two ends of the reply."""
    turn = reading.turn
    of_turn = [features.word_ngrams(turn), character_ngrams(turn.lowered[:60], 4, BUCKETS)]
    # Reversed, so that the same n-gram has one weight in a turn and another in a reply.
    of_reply = BUCKETS - 1 - character_ngrams(both_ends(reply.lowered, 60, 30), 4, BUCKETS)
    dense = [logits, reading.scores[COLUMNS["overlaps"]], reading.scores[COLUMNS["shape"]]]
    return AdapterInputs(np.concatenate(dense), np.concatenate([*of_turn, of_reply]))


def fingerprint(judge: LearnedJudge) -> str:
    """It changes whenever the weights are fitted again, and with the setting `semantic`."""
    weights = judge.weights.relation.output.astype("<f4")
    return f"{zlib.crc32(weights.tobytes()):08x}-{len(judge.adjustments)}"


@dataclass(frozen=True)
class Adapter:
    base: str
    """The `fingerprint` of the judge that it was fitted to correct."""
    dense: Vector
    table: Vector
    """A row of weights for each bucket of n-grams; the last row is the bias."""
    thresholds: Mapping[str, float] = field(default_factory=dict)
    harm: float | None = None
    """The share of finished requests restated for which the thresholds were chosen."""

    def was_fitted_to(self, judge: LearnedJudge) -> bool:
        return self.base == fingerprint(judge)

    def over(self, judge: LearnedJudge) -> LearnedJudge:
        """`judge`, corrected. Another judge than the one it was fitted to gets a part of the correction."""
        trust = 1.0 if self.was_fitted_to(judge) else _TRUST_OVER_OTHER_WEIGHTS
        trusted = replace(self, dense=trust * self.dense, table=trust * self.table)
        return LearnedJudge(judge.weights, [*judge.adjustments, trusted.adjust])

    def thresholds_over(self, judge: LearnedJudge) -> dict[str, float]:
        """With another judge their harm was never measured, so none is lower than its default."""
        if self.was_fitted_to(judge):
            return dict(self.thresholds)
        return {name: max(value, getattr(Thresholds(), name)) for name, value in self.thresholds.items()}

    def adjust(self, logits: Vector, reading: Reading, recent: Sequence[Reading], reply: ReplyText) -> Vector:
        inputs = adapter_inputs(logits, reading, reply)
        correction = inputs.dense @ self.dense + score(self.table, inputs.ngrams)
        # A sample may lack an app's rarer actions, so it never makes the judge less wary of one.
        correction[-1] = max(correction[-1], 0)
        return logits + correction
