"""An edit that has passed the validator, kept so that a chat's later requests need not make it again.

It is found through the fold, whose cache is keyed by the messages' text alone. So it is kept, and used, only
where the messages that it replaces are nothing but text.
"""

from collections.abc import Sequence
from typing import NamedTuple

from reorient.dialects.conversation import Message, Part

MOST_KEPT_CHARS = 2000
"""Of the text that one edit adds. The user's own is not kept."""


class KnownEdit(NamedTuple):
    """It holds none of the client's objects: a number stands for the replaced message at that index."""

    room: int
    """The characters that it was allowed to add."""
    messages: tuple[tuple[int, tuple[Part | int, ...] | None], ...]
    """Each message to send, with its parts if it is edited. A number among those is that message's part."""

    @classmethod
    def of(cls, result: Sequence[Message], history: Sequence[Message], room: int) -> "KnownEdit | None":
        """`result` stands in place of `history`. None if that cannot be kept."""
        if not _is_plain_text(history):
            return None
        indexes = {id(message.parts[0]): index for index, message in enumerate(history)}
        added = [part.text or "" for message in result for part in message.parts if id(part) not in indexes]
        if sum(map(len, added)) > MOST_KEPT_CHARS:
            return None
        messages = []
        for message in result:
            parts = tuple([indexes.get(id(part), part) for part in message.parts])
            messages.append((message.position - history[0].position, parts if message.edited else None))
        return cls(room, tuple(messages))

    def repeat(self, history: Sequence[Message], room: int) -> list[Message] | None:
        """The same result, made of this request's messages. None if the strategy might now give another."""
        if room != self.room or not _is_plain_text(history):
            return None
        result = []
        for index, parts in self.messages:
            message = history[index]
            if parts is not None:
                message = message.with_parts(
                    [history[part].parts[0] if isinstance(part, int) else part for part in parts]
                )
            result.append(message)
        return result


def _is_plain_text(messages: Sequence[Message]) -> bool:
    """No media, no cache mark, and no block with other keys."""
    return all(
        len(message.parts) == 1 and type(message.parts[0]) is Part and message.parts[0].raw is None
        for message in messages
    )
