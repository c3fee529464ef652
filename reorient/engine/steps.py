"""The changes that a prompt is built from, and what becomes of the earlier ones when a new one is made."""

from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from reorient.engine.known_edit import KnownEdit
from reorient.engine.plans import Plan, Scope


@dataclass(slots=True)
class Step:
    turn: int
    first: int
    """The first turn that it replaces."""
    plan: Plan
    fallback: Plan | None = None
    known: KnownEdit | None = field(default=None, compare=False, repr=False)
    """The only field that changes. Every cached fold that has this step shares it."""

    @property
    def drops_replies(self) -> bool:
        return any(plan and plan.scope is Scope.DROPPABLE for plan in (self.plan, self.fallback))


class Span(Protocol):
    @property
    def turn(self) -> int: ...

    @property
    def first(self) -> int: ...


S = TypeVar("S", bound=Span)


def undo_from(changes: list[S], first: int) -> int:
    """Take back the changes at or after the turn `first`. Returns the first turn that this alters."""
    altered = first
    while changes and changes[-1].turn >= first:
        altered = min(altered, changes.pop().first)
    return altered


def joined(spans: tuple[range, ...], new: range) -> tuple[range, ...]:
    """Disjoint spans of turns, in order, with one more that ends last."""
    if not new:
        return spans
    while spans and spans[-1].stop >= new.start:
        spans, new = spans[:-1], range(min(spans[-1].start, new.start), max(spans[-1].stop, new.stop))
    return (*spans, new)
