"""Which earlier turn a correction changes."""

from collections.abc import Sequence

from reorient.constraints import Rule
from reorient.judge import Judgement
from reorient.ledger.entries import Change, Entry
from reorient.ledger.user_turn import UserTurn

_SURE = 0.8
"""A wrong mark would cancel a live requirement, so a doubtful correction or an unclear target gets none."""


def find_changes(
    turn: UserTurn, judgement: Judgement, earlier: Sequence[Entry], ended_rules: Sequence[Rule]
) -> tuple[Change, ...]:
    """`earlier` holds the other turns of the request."""
    targets = [entry for entry in earlier if any(rule.source in entry.user_turn.text for rule in ended_rules)]
    if not targets and judgement.corrects >= _SURE:
        targets = _clear_target(turn, judgement, earlier)
    return tuple(Change(entry.turn, _holds_more(entry)) for entry in targets)


def _holds_more(entry: Entry) -> bool:
    """Whether the turn may ask for more than the one thing that has changed."""
    turn = entry.user_turn
    return entry.turn == entry.request_start or len(turn.details) > 1 or len(entry.judgement.keywords) > 3


def _clear_target(turn: UserTurn, judgement: Judgement, earlier: Sequence[Entry]) -> list[Entry]:
    scores = [_likeness(turn, judgement, entry) for entry in earlier]
    best, second, *_ = [*sorted(scores, reverse=True), 0.0, 0.0]
    if best < 2 or best - second < 1:
        return []
    target = earlier[scores.index(best)]
    # Any turn shares words with the opening; only another value shows that it changed.
    changes_value = bool(turn.numbers and target.user_turn.numbers)
    return [target] if target is not earlier[0] or changes_value else []


def _likeness(turn: UserTurn, judgement: Judgement, entry: Entry) -> float:
    score = float(len(judgement.keywords & entry.judgement.keywords))
    if turn.numbers and entry.user_turn.numbers:
        score += 1
    if turn.numbers & entry.user_turn.numbers:
        score += 2
    return score
