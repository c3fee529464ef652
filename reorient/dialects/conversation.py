"""A read-only view of a request's messages. The client's own objects ride along as `raw`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, Protocol

from msgspec import Struct, structs

Role = Literal["system", "user", "assistant", "tool"]

CHARS_PER_TOKEN = 4


class Part(Struct, frozen=True):
    """A piece of visible content. `text` is None for media; `raw` is None for plain text."""

    text: str | None
    raw: Any = None


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    read_only: bool = False
    """It only looked something up. Any other call is taken to have had an effect."""


class Message(Struct, frozen=True):
    role: Role
    text: str
    """All text parts, joined; media and reasoning leave no trace here."""
    parts: tuple[Part, ...]
    raw: Any
    position: int
    """Its index in the client's list."""
    calls: tuple[ToolCall, ...] = ()
    name: str | None = None
    signed: bool = False
    """It holds reasoning whose signature may be bound to everything before it."""
    edited: bool = False
    """Its parts are no longer those of `raw`."""
    drops_reasoning: bool = False
    """It is to be sent without its signed reasoning."""

    @property
    def media(self) -> tuple[Part, ...]:
        return tuple([part for part in self.parts if part.text is None])

    def with_parts(self, parts: Sequence[Part]) -> "Message":
        """This message with other content; its other keys survive."""
        text = "".join([part.text for part in parts if part.text])
        return structs.replace(self, text=text, parts=tuple(parts), edited=True)

    def with_text(self, before: str = "", after: str = "") -> "Message":
        """This message with text added around its content."""
        head, tail = ([Part(before)] if before else []), ([Part(after)] if after else [])
        return self.with_parts([*head, *self.parts, *tail])

    def repeats(self, earlier: "Message") -> bool:
        return self.text == earlier.text and not earlier.media

    def without_reasoning(self) -> "Message":
        return structs.replace(self, signed=False, drops_reasoning=True) if self.signed else self


class Turn(Struct, frozen=True):
    """What a user sent at one go, and all that follows it up to the next turn."""

    user: Message
    """The turn's last message, and usually its only one."""
    after: tuple[Message, ...]
    before: tuple[Message, ...] = ()
    """The turn's earlier messages: fragments of it, or a first try that got no reply."""

    @property
    def sent(self) -> tuple[Message, ...]:
        return (*self.before, self.user)

    @property
    def start(self) -> int:
        return (self.before[0] if self.before else self.user).position

    @property
    def fragments(self) -> tuple[Message, ...]:
        """The user's messages. One that was sent again counts once."""
        if not self.before:
            return (self.user,)
        users = [message for message in self.sent if message.role == "user"]
        return (*(one for one, other in pairwise(users) if not other.repeats(one)), self.user)

    @property
    def text(self) -> str:
        return " ".join([message.text for message in self.fragments]) if self.before else self.user.text

    @property
    def reply(self) -> str:
        return "\n\n".join([m.text for m in self.after if m.role == "assistant" and m.text])

    @property
    def used_tools(self) -> bool:
        """A user's message among the replies is a tool's result, written as text."""
        return any(message.calls or message.role in ("tool", "user") for message in self.after)


class Conversation(Struct, frozen=True, dict=True):
    messages: tuple[Message, ...]
    preamble: tuple[Message, ...]
    """What comes before the first user turn: system messages, pinned examples, a greeting."""
    turns: tuple[Turn, ...]

    @cached_property
    def tokens(self) -> int:
        return estimate_tokens(self.messages)

    def until(self, turn: int) -> "Conversation":
        """The conversation as it was when the user had just sent that turn."""
        last = self.turns[turn]
        if last.user is self.messages[-1]:
            return self
        turns = (*self.turns[:turn], structs.replace(last, after=()))
        return Conversation(self.messages[: last.user.position + 1], self.preamble, turns)


class Dialect(Protocol):
    """How one API spells a message."""

    def read(self, raw: Any, position: int) -> Message:
        """View one of the client's messages, or raise `UnreadableError`."""

    def write(self, message: Message) -> Any:
        """A copy of `message.raw` whose content is `message.parts`."""

    def new(self, role: Literal["user", "assistant"], text: str) -> Any:
        """A plain text message."""


def estimate_tokens(messages: Sequence[Message]) -> int:
    """A count that costs nothing, for the request path. Prefer the upstream's usage where there is one."""
    return sum([len(message.text) for message in messages]) // CHARS_PER_TOKEN
