"""Chooses the lowest thresholds that keep to a stated rate of harm."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from reorient.logs.labels import FINISHED, FRESH, NEEDS_REPLY
from reorient.logs.learn.measuring import MeasuredTurn
from reorient.settings.policy import Thresholds

NEVER = 1.1
LOWEST = 0.5
LOOSEST = {"recap": LOWEST, "consolidate": LOWEST}
"""Turns are measured once under these. What any stricter threshold would do follows from that."""

_CANDIDATES = [percent / 100 for percent in range(round(100 * LOWEST), 100)]
_RESTARTS_RIGHT = 0.8
_LOWEST_FOR_RESTART = 0.7
"""Many sure restarts could otherwise hide a few at even odds, where a recap serves better."""


@dataclass(frozen=True)
class HarmLimit:
    restated: float
    """The share of the turns after a finished request at which that request may be restated."""

    @property
    def reply_missing(self) -> float:
        """The same for a needed reply that is left out, which costs the answer every time."""
        return self.restated / 4


def choose_thresholds(measured: Sequence[MeasuredTurn], limit: HarmLimit) -> dict[str, float]:
    """`measured` comes from `LOOSEST`, and from a judge that had not seen those turns."""
    usual = Thresholds()
    recap = _recap_threshold(measured, limit.restated, usual.recap)
    consolidate = _consolidate_threshold(measured, limit.reply_missing, usual.consolidate)
    # Every action restates, so none may come sooner than a recap.
    return {"recap": recap, "consolidate": max(consolidate, recap), "quote": max(usual.quote, recap)}


def turns_needed(rate: float) -> int:
    """Fewer turns cannot vouch for the rate, even if none of them is harmed."""
    return ceil(round(1 / rate, 6)) - 1


def _recap_threshold(measured: Sequence[MeasuredTurn], rate: float, usual: float) -> float:
    finished = [each for each in measured if each.turn.label.letter in FINISHED]
    restated = [each.restate for each in finished if each.scored.is_restated]
    for threshold in _candidates(len(finished), rate, usual):
        # What is restated under the lowest threshold is a reminder of a rule, which no threshold stops.
        harmed = sum(probability >= threshold or probability < LOWEST for probability in restated)
        if _keeps_to(rate, harmed, len(finished)):
            return threshold
    return NEVER


def _consolidate_threshold(measured: Sequence[MeasuredTurn], rate: float, usual: float) -> float:
    needing = sum(each.turn.label.letter in NEEDS_REPLY for each in measured)
    restarts = [each for each in measured if each.scored.lacks_reply]
    for threshold in _candidates(needing, rate, usual):
        if threshold < _LOWEST_FOR_RESTART:
            continue
        letters = [each.turn.label.letter for each in restarts if each.restart >= threshold]
        are_mostly_right = sum(letter in FRESH for letter in letters) >= _RESTARTS_RIGHT * len(letters)
        if are_mostly_right and _keeps_to(rate, sum(letter in NEEDS_REPLY for letter in letters), needing):
            return threshold
    return NEVER


def _candidates(turns: int, rate: float, usual: float) -> list[float]:
    """Too few turns may raise a threshold, and never lower it."""
    return [each for each in _CANDIDATES if turns >= turns_needed(rate) or each >= usual]


def _keeps_to(rate: float, harmed: int, turns: int) -> bool:
    """One more harmed turn is counted than was seen, so that the rate holds on average on new turns."""
    if turns < turns_needed(rate):
        return harmed == 0
    return (harmed + 1) / (turns + 1) <= rate
