from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from reorient.detectors import Signal
from reorient.dialects.bypass import Bypass
from reorient.judge import ReplyKind
from reorient.ledger import Relation


@dataclass(frozen=True, slots=True)
class Decision:
    """What to send upstream, and why."""

    messages: Any = field(repr=False)
    """A list in the caller's dialect. Where `action` is "none", the caller's messages as they came."""
    action: str = "none"
    """The strategy that shaped `messages`; "none" exactly when they are unchanged."""
    signals: tuple[Signal, ...] = ()
    reason: str = ""
    """In plain words, with none of the chat's text."""
    carried: bool = False
    """Nothing new was done: the prompt extends the one that `action` made at an earlier turn."""
    bypass: Bypass | None = None
    """Why the engine could not judge the request, where it could not."""
    turn: int = 0
    """How many user turns the conversation has."""
    added_tokens: int = 0
    """An estimate; below zero where the prompt became shorter."""
    probabilities: Mapping[str, float] = field(default_factory=dict, hash=False)
    """The judge's, for the newest turn: "open", "restart", "restate" and "done". Empty if not judged."""
    request_turns: tuple[int, ...] = ()
    """The user turns, from 1, that were taken for the present request."""
    dropped_replies: tuple[int, ...] = ()
    """The user turns, from 1, whose replies are no longer sent as the assistant's."""
    blocking_tools: tuple[str, ...] = ()
    """The tools whose calls kept the request from being restated; see `read_only_tools`."""

    @property
    def changed(self) -> bool:
        return self.action != "none"


@dataclass(frozen=True, slots=True)
class TurnReport(Decision):
    """The decision at one user turn of a finished conversation."""

    relation: Relation = "opens"
    reply_kind: ReplyKind | None = None
    """That of the reply to the turn, if it has one."""
