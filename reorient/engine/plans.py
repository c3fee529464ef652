"""What may be done at a turn, and the built-in strategies by name."""

from dataclasses import dataclass
from enum import Enum, auto
from pkgutil import resolve_name

from msgspec import Struct

from reorient.ledger import Entry
from reorient.strategies import Strategy


class Scope(Enum):
    """The messages that a strategy is given, and that its result replaces."""

    TURN = auto()
    DROPPABLE = auto()
    """The turns since the last reply that must stay."""
    QUOTABLE = auto()
    """The turns since the last reply that may not be quoted."""
    EVERYTHING = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Plan:
    action: str
    strategy: Strategy
    scope: Scope = Scope.TURN
    undoes_earlier: bool = False
    """Earlier turns go out as the client sent them. Otherwise, changes outside the scope are made again."""
    calls_model: bool = False

    @property
    def is_repeatable(self) -> bool:
        """Its result follows from the turns so far and the room: no model or plug-in has a say."""
        return not self.calls_model and self.scope is not Scope.EVERYTHING

    def first_turn(self, entry: Entry) -> int:
        match self.scope:
            case Scope.TURN:
                return entry.turn
            case Scope.DROPPABLE:
                return entry.droppable_from
            case Scope.QUOTABLE:
                return entry.quotable_from
            case Scope.EVERYTHING:
                return 0


def _strategy(name: str) -> Strategy:
    """By its module in `reorient.strategies`, and its function."""
    strategy: Strategy = resolve_name(f"reorient.strategies.{name}")
    return strategy


CONSOLIDATE = Plan("consolidate", _strategy("consolidate:consolidate"), Scope.DROPPABLE)
QUOTE = Plan("quote", _strategy("quote:quote"), Scope.QUOTABLE)
RECAP = Plan("recap", _strategy("recap:recap"))
REMIND = Plan("recap", _strategy("recap:remind"))

NAMED: dict[str, Plan] = {
    "recap": Plan("recap", RECAP.strategy, undoes_earlier=True),
    "snowball": Plan("snowball", RECAP.strategy),
    "consolidate": CONSOLIDATE,
    "quote": QUOTE,
    "rewrite": Plan("rewrite", _strategy("rewrite:rewrite"), Scope.DROPPABLE, calls_model=True),
    "spec": Plan("spec", _strategy("spec:spec"), calls_model=True),
    "clarify": Plan("clarify", _strategy("clarify:clarify")),
}


class Choice(Struct, frozen=True):
    plan: Plan | None
    reason: str
    fallback: Plan | None = None
    """What to do if the plan's side call fails."""
    undoes_earlier: bool = False
