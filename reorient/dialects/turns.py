"""Groups a client's messages into turns."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from msgspec import structs

from reorient.dialects.chat_messages import CHAT
from reorient.dialects.conversation import Conversation, Dialect, Message, Turn
from reorient.dialects.text_tools import is_result_in_text
from reorient.errors import UnreadableError

_EXAMPLE_NAMES = ("example_user", "example_assistant")


def read(
    raw_messages: Any, dialect: Dialect = CHAT, pinned: int = 0, read_only: Collection[str] = ()
) -> Conversation:
    """View a client's messages.

    The first `pinned` that are not system messages form no turns. `read_only` names the tools that
    only look something up.
    """
    if not isinstance(raw_messages, list | tuple):
        raise UnreadableError(f"messages must be a list, not {type(raw_messages).__name__}")
    messages = tuple(map(dialect.read, raw_messages, range(len(raw_messages))))
    if read_only:
        messages = tuple([_with_read_only(message, read_only) for message in messages])
    first = _first_user_message(messages, pinned)
    return Conversation(messages, messages[:first], _group(messages, first))


def _with_read_only(message: Message, names: Collection[str]) -> Message:
    if not message.calls:
        return message
    calls = [replace(call, read_only=True) if call.name in names else call for call in message.calls]
    return structs.replace(message, calls=tuple(calls))


def _first_user_message(messages: Sequence[Message], pinned: int) -> int:
    spoken = (message for message in messages if message.role != "system")
    for count, message in enumerate(spoken):
        if count >= pinned and message.role == "user" and message.name not in _EXAMPLE_NAMES:
            return message.position
    return len(messages)


def _group(messages: tuple[Message, ...], first: int) -> tuple[Turn, ...]:
    if first == len(messages):
        return ()
    turns = []
    start = last_sent = first
    answers: list[Message] = []
    for message in messages[first + 1 :]:
        if message.role == "system":
            continue
        if message.role != "user" or (answers and is_result_in_text(message.text, answers[-1].text)):
            answers.append(message)
            continue
        if answers and not _is_retry(message, messages[last_sent], answers):
            after = messages[last_sent + 1 : message.position]
            turns.append(Turn(messages[last_sent], after, messages[start:last_sent]))
            start = message.position
        last_sent, answers = message.position, []
    return (*turns, Turn(messages[last_sent], messages[last_sent + 1 :], messages[start:last_sent]))


def _is_retry(message: Message, last_sent: Message, answers: Sequence[Message]) -> bool:
    return message.repeats(last_sent) and all(map(_is_empty_reply, answers))


def _is_empty_reply(message: Message) -> bool:
    has_content = message.text.strip() or message.media or message.calls or message.signed
    return message.role == "assistant" and not has_content
