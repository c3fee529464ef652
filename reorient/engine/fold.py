"""The fold over a conversation's turns: it works out the earlier decisions again, so no state is needed."""

from collections.abc import Sequence

from msgspec import Struct

from reorient.detectors import Signal
from reorient.engine.choosing import Chooser
from reorient.engine.plans import Choice
from reorient.engine.signals import Detectors, Signals
from reorient.engine.steps import Step, joined, undo_from
from reorient.engine.time_limit import UNLIMITED, TimeLimit
from reorient.ledger import Entry, Ledger
from reorient.ledger.builder import LedgerBuilder

_MAY_GO_BACK = 0.03
"""Bringing replies back costs little, so the judge need not be sure that one is meant."""
_STEPS_LOOKED_AT = 4


class Fold(Struct, frozen=True):
    """The ledger and the decisions up to some turn. It holds none of the client's objects."""

    entries: tuple[Entry, ...] = ()
    steps: tuple[Step, ...] = ()
    """The changes that the newest prompt is built from."""
    unbound: tuple[range, ...] = ()
    """Turns whose replies were made under a prompt that is no longer sent. Their signed reasoning must go."""
    side_calls: int = 0
    reason: str = "A first turn is never changed."
    signals: tuple[Signal, ...] | None = None
    """Those of the newest turn; None if they were not asked for."""


class Folder:
    """Takes a fold on through one conversation's turns."""

    def __init__(self, fold: Fold, builder: LedgerBuilder, chooser: Chooser, detectors: Detectors) -> None:
        """`builder` starts from the entries of `fold`."""
        self.fold, self.builder, self.chooser, self.detectors = fold, builder, chooser, detectors

    def advance(self, count: int, limit: TimeLimit = UNLIMITED, *, with_signals: bool = True) -> Fold:
        """Go on until `count` turns are in the fold, which must be more than it has."""
        fold, builder = self.fold, self.builder
        ledger, steps = Ledger(builder.entries), list(fold.steps)
        unbound, side_calls, reason = fold.unbound, fold.side_calls, fold.reason
        signals = Signals({}, ledger)
        while len(builder.entries) < count:
            entry = builder.add()
            limit.check()
            if entry.turn == 0:
                continue
            signals = Signals(self.detectors, ledger)
            choice = self.chooser.choose(ledger, signals)
            plan, reason = choice.plan, choice.reason
            if plan and plan.calls_model:
                side_calls += 1
                plan = plan if side_calls <= self.chooser.policy.rewrite.max_calls else choice.fallback
            first = plan.first_turn(entry) if plan else entry.turn
            altered = undo_from(steps, min(first, _first_undone(choice, ledger, steps)))
            unbound = joined(unbound, range(altered, entry.turn))
            if plan:
                steps.append(Step(entry.turn, first, plan, choice.fallback if plan.calls_model else None))
        found = signals.all() if with_signals else None
        self.fold = Fold(tuple(builder.entries), tuple(steps), unbound, side_calls, reason, found)
        return self.fold


def _first_undone(choice: Choice, ledger: Ledger, steps: Sequence[Step]) -> int:
    """The turn from which the earlier steps are taken back."""
    if steps and (choice.undoes_earlier or (choice.plan and choice.plan.undoes_earlier)):
        return steps[0].turn
    if not ledger.newest.builds and _wants_dropped_reply(ledger, steps[-_STEPS_LOOKED_AT:]):
        return next(step.turn for step in steps if step.drops_replies)
    return ledger.newest.turn


def _wants_dropped_reply(ledger: Ledger, steps: Sequence[Step]) -> bool:
    """The turn edits a reply or goes back to one, or has a word that only a dropped reply had."""
    restarts = [step for step in steps if step.drops_replies]
    newest = ledger.newest
    if not restarts or newest.relation == "switches":
        return False
    relations = newest.judgement.relations
    if relations.edits == max(relations) or newest.judgement.goes_back >= _MAY_GO_BACK:
        return True
    restart, last_reply = restarts[-1], ledger.reply_to(newest.turn - 1)
    dropped = range(restart.first, restart.turn)
    in_view = [
        last_reply.lowered,
        *(ledger.entries[turn].user_turn.text.lower() for turn in (*dropped, restart.turn)),
    ]
    words = (*newest.judgement.keywords, *newest.user_turn.numbers)
    unseen = [word for word in words if not any(word in text for text in in_view)]
    return any(word in ledger.reply_to(turn).lowered for turn in dropped for word in unseen)
