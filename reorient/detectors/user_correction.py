"""The user asks again for what the last reply missed, or says again what they have already said."""

from reorient.detectors.signal import Signal, excerpt
from reorient.judge import LIKELY
from reorient.ledger import Ledger

_RECENT_TURNS = 6
_ALIKE = 0.8


def detect(ledger: Ledger) -> Signal | None:
    newest = ledger.newest
    repeats, keywords = newest.judgement.relations.repeats, newest.judgement.keywords
    if repeats >= LIKELY:
        return Signal("user_correction", repeats, f"The user asks again: {excerpt(newest.user_turn.text)}.")
    if len(keywords) < 2:
        return None
    for turn in newest.request[:-1][-_RECENT_TURNS:]:
        earlier = ledger.entries[turn]
        shared = len(keywords & earlier.judgement.keywords)
        is_alike = shared >= _ALIKE * max(len(keywords), len(earlier.judgement.keywords))
        if is_alike and earlier.user_turn.numbers == newest.user_turn.numbers:
            return Signal("user_correction", 0.6, f"The user repeats turn {turn + 1}.")
    return None
