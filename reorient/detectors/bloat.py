"""Attempts at one request grow, from the shortest, by more than the user added."""

from reorient.detectors.signal import Signal
from reorient.ledger import Ledger

_GROWTH = 1.5


def detect(ledger: Ledger) -> Signal | None:
    answered = ledger.entries[-2]
    tries = [
        (len(reply.text), turn) for turn in answered.request if not (reply := ledger.reply_to(turn)).only_asks
    ]
    if len(tries) < 2:
        return None
    (first, start), (latest, last) = min(tries), tries[-1]
    if not first or latest < _GROWTH * first:
        return None
    if not any(ledger.reply_to(turn).is_attempt for _, turn in tries):
        return None
    additions = ledger.entries[start + 1 : last + 1]
    added = sum([len(entry.user_turn.text) for entry in additions])
    # An edit of the reply may well have asked for more.
    if latest - first <= added or any(entry.relation == "refers" for entry in additions):
        return None
    score = min(1.0, 0.5 + (latest / first - _GROWTH) / 3)
    return Signal(
        "bloat", score, f"The answer grew from {first} to {latest} characters; the user added {added}."
    )
