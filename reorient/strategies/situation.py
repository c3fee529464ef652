from collections.abc import Callable, Sequence

from msgspec import Struct

from reorient.dialects.conversation import Conversation, Message, Turn
from reorient.ledger import Entry, Ledger
from reorient.settings import Policy
from reorient.strategies.side_call import Flow


class Situation(Struct, frozen=True):
    """What a strategy is given. `conversation`, `ledger` and `history` end with the turn that it acts on.

    Example:
        def slow_down(situation):
            *earlier, newest = situation.history
            return [*earlier, newest.with_text(after="\\n\\nCheck each of my requirements.")]
    """

    whole_conversation: Conversation
    entries: Sequence[Entry]
    """Those of the whole conversation."""
    turn: int
    first: int
    """The first turn that the strategy's result replaces."""
    history: Sequence[Message]
    """The messages that its result replaces. For a plug-in, all of them."""
    policy: Policy
    room: int
    """The characters that may still be added."""
    replayed: bool = False
    """An earlier request made this decision, and its prompt is being worked out again."""

    @property
    def conversation(self) -> Conversation:
        return self.whole_conversation.until(self.turn)

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.entries[: self.turn + 1])

    @property
    def entry(self) -> Entry:
        return self.entries[self.turn]

    @property
    def turns(self) -> Sequence[Turn]:
        return self.whole_conversation.turns

    def with_newest_text(self, before: str = "", after: str = "") -> "Prompt":
        """`history`, with text around the newest turn; None if there is no text, or no room for it."""
        if not 0 < len(before) + len(after) <= self.room:
            return None
        first = self.turns[self.turn].fragments[0]
        *earlier, last = [m.with_text(before=before) if before and m is first else m for m in self.history]
        return [*earlier, last.with_text(after=after) if after else last]


Prompt = Sequence[Message] | None
"""The messages to send in place of the history, or None where the strategy has nothing to do."""

Strategy = Callable[[Situation], Prompt | Flow[Prompt]]
