"""What a judge is asked, and what it answers. Every guess about meaning goes through here."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from msgspec import Struct

ReplyKind = Literal[
    "answer_attempt", "clarification", "interrogation", "discussion", "hedge", "refuse", "missing"
]

LIKELY = 0.5
_POSSIBLE = 0.2


class Relations(NamedTuple):
    """How a user turn may relate to what came before: probabilities that add up to 1."""

    adds: float = 0.0
    """It adds to, narrows or corrects the open request, and needs no reply in view."""
    repeats: float = 0.0
    """It asks the same again, since the reply failed."""
    edits: float = 0.0
    """It edits or builds on a reply, and the earlier requirements still apply."""
    follows_up: float = 0.0
    """It asks about a reply or its topic; the earlier request is finished."""
    starts_new: float = 0.0
    """It is a new request, or the next item of a series."""
    chats: float = 0.0
    """It is small talk, or a move in a game, a role-play or a lesson."""

    @property
    def restart(self) -> float:
        """That a fresh answer to the joined turns would serve."""
        return self.adds + self.repeats

    @property
    def open(self) -> float:
        """That the earlier request is still open."""
        return self.adds + self.repeats + self.edits

    @property
    def restate(self) -> float:
        """That restating the request helps rather than harms. At an edit it does neither."""
        return self.restart / max(1 - self.edits, self.restart, 1e-9)

    @property
    def may_build(self) -> bool:
        """The turn may add to the request, and is more likely to than to leave it. It may be an edit too."""
        return self.restart >= _POSSIBLE and self.restate >= LIKELY


LABELS = "AREFNG"
"""The letter that stands for each of `Relations` in labelled chats."""


class Judgement(Struct, frozen=True):
    """A judge's view of one user turn, and of the reply before it."""

    relations: Relations
    request_start: int
    """The turn, from 0, at which the request that this turn belongs to began."""
    start_probability: float
    """That it began there, given that this turn belongs to it."""
    done: float
    """That the reply reports something as carried out or promised."""
    reply_kind: ReplyKind
    corrects: float
    """That the turn changes or withdraws something said before, if it goes on with the request."""
    goes_back: float
    """That it refers to a reply before the last one."""
    opens: float
    """That it could be the first turn of a chat."""
    keywords: frozenset[str]
    """The stems of its rarer words."""
    notes: Any = None
    """What the judge wants to see again at later turns."""


class Question(Struct, frozen=True):
    """The next turns of one chat, for a judge."""

    system: Any
    """What the judge's `read_system` returned."""
    earlier: Sequence[Judgement]
    """The judgements of all earlier turns, in order."""
    replies: Sequence[str]
    """For each turn, the reply that the user had just read; empty at a first turn."""
    turns: Sequence[str]
    """The user's words, without an app's template."""


class Judge(Protocol):
    """A turn's judgement follows from that turn and those before it alone: the engine's fold relies on that.

    Example:
        judge, _ = load_judge()
        system = judge.read_system("You plan events.")
        replies = ["", "About 200 for ten guests."]
        turns = ["What will the party cost?", "There are 14 guests."]
        [[first, second]] = judge.judge([Question(system, [], replies, turns)])
        second.relations.restart
    """

    def read_system(self, text: str) -> Hashable:
        """Return all that the judge takes from the system prompt. Equal values share cached work."""

    def judge(self, questions: Sequence[Question]) -> list[list[Judgement]]:
        """Return a judgement for each turn of each question. Many at once take less time each."""

    def reply_kind(self, reply: str) -> ReplyKind:
        """Return the kind of a reply that no turn has followed yet."""
