"""What the ledger records. Each entry is final once written, so an earlier ledger is a prefix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from reorient.constraints import Rule
from reorient.judge import LIKELY, Judgement
from reorient.ledger.assistant_reply import AssistantReply
from reorient.ledger.user_turn import UserTurn

Relation = Literal["opens", "adds", "answers", "revises", "refers", "switches"]


@dataclass(frozen=True, slots=True)
class Change:
    """A later turn changed or withdrew what this one asked for."""

    turn: int
    partly: bool


class Entry(Struct, frozen=True):
    """One user turn, and its request as it then stood. Turns are numbered from 0."""

    turn: int
    user_turn: UserTurn
    previous_reply: AssistantReply | None
    judgement: Judgement
    request_start: int
    """The first turn that may be restated with this one."""
    closed_until: int
    """The turns before this one were carried out, and are never restated."""
    droppable_from: int
    """From this turn's on, the request's replies may be left out. It is `turn` where none may."""
    quotable_from: int
    """The same, for moving the replies into a quotation."""
    saw_documents: bool
    """The model has been given a document or a tool's result, which later replies may repeat."""
    blocking_tools: tuple[str, ...]
    """The tools whose calls closed the request that this turn seems to continue."""
    rules: tuple[Rule, ...]
    """The checkable rules in force, standing ones included."""
    changes: tuple[Change, ...]
    narrows: tuple[int, ...]
    """The earlier turns that this one says again, with words put in."""

    @property
    def request(self) -> range:
        return range(self.request_start, self.turn + 1)

    @property
    def continues(self) -> bool:
        """The turn more likely than not belongs to a request that may be restated."""
        return self.request_start < self.turn and self.judgement.relations.open >= LIKELY

    @property
    def builds(self) -> bool:
        """It more likely than not adds to that request, or repeats it, and needs no reply."""
        return self.request_start < self.turn and self.judgement.relations.restart >= LIKELY

    @property
    def may_build(self) -> bool:
        """It may add to that request, or be an edit."""
        return self.request_start < self.turn and self.judgement.relations.may_build

    @property
    def corrects(self) -> bool:
        return self.continues and self.judgement.corrects >= LIKELY

    @property
    def relation(self) -> Relation:
        relations = self.judgement.relations
        if self.previous_reply is None:
            return "opens"
        if relations.starts_new >= max(
            relations.restart, relations.edits + relations.follows_up, relations.chats
        ):
            return "switches"
        if relations.restart < max(relations.edits + relations.follows_up, relations.chats):
            return "refers"
        if self.judgement.corrects >= LIKELY:
            return "revises"
        return "answers" if self.previous_reply.only_asks else "adds"

    @property
    def said(self) -> UserTurn:
        """The name under which plug-ins know `user_turn`."""
        return self.user_turn


class Ledger(Struct, frozen=True):
    """What the user has asked for, up to the newest turn."""

    entries: Sequence[Entry]

    @property
    def newest(self) -> Entry:
        return self.entries[-1]

    def reply_to(self, turn: int) -> AssistantReply:
        """The reply to any turn but the newest."""
        reply = self.entries[turn + 1].previous_reply
        assert reply is not None
        return reply

    def attempts(self) -> list[int]:
        """The turns of the present request whose replies tried to answer it."""
        return [turn for turn in self.newest.request[:-1] if self.reply_to(turn).is_attempt]
