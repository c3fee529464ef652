"""An assistant's reply, as the ledger keeps it."""

from functools import cached_property

from msgspec import Struct

from reorient.judge import ReplyKind

_LONGEST_READ = 20_000


class AssistantReply(Struct, frozen=True, dict=True):
    text: str
    kind: ReplyKind
    tokens: int

    @cached_property
    def lowered(self) -> str:
        return self.text.rpartition("</think>")[2][:_LONGEST_READ].lower()

    @cached_property
    def words(self) -> int:
        """About how many it has."""
        return self.lowered.count(" ") + 1

    @property
    def is_attempt(self) -> bool:
        return self.kind == "answer_attempt"

    @property
    def only_asks(self) -> bool:
        return self.kind in ("clarification", "interrogation")
