"""All that the ledger takes from the messages before the first turn."""

from collections.abc import Hashable

from msgspec import Struct

from reorient.dialects.conversation import Conversation, Message
from reorient.judge import Judge
from reorient.settings import Policy

_GREETING_CHARS = 300


class Scene(Struct, frozen=True):
    system: Hashable
    """What the judge took from the system prompt."""
    has_greeting: bool
    """A short reply comes first. It is a greeting, or what a sliding window left of an answer."""
    lost_start: bool
    """A sliding window has surely cut off the start."""
    has_documents: bool


def read_scene(conversation: Conversation, policy: Policy, judge: Judge) -> Scene:
    preamble = conversation.preamble
    system = "\n".join([message.text for message in preamble if message.role == "system"])
    loose = [m for m in preamble if m.role != "system" and not m.name][policy.pinned_messages :]
    has_documents = any(opening in system for opening, _ in policy.context_delimiters if opening) or any(
        message.role == "tool" or message.media for message in preamble
    )
    lost_start = not all(map(_may_be_greeting, loose))
    return Scene(judge.read_system(system), bool(loose), lost_start, has_documents)


def _may_be_greeting(message: Message) -> bool:
    is_short_text = message.role == "assistant" and not message.calls and len(message.text) <= _GREETING_CHARS
    return is_short_text and not any(map(str.isdigit, message.text))
