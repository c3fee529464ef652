"""The safety rules: facts about a request's structure, which need no model and can only forbid a change."""

import re
from collections.abc import Collection, Iterable, Sequence

from reorient.dialects.conversation import Turn
from reorient.dialects.text_tools import calls_in_text
from reorient.ledger.details import numbers_in

MOST_MERGED_MEDIA = 5
"""Bedrock takes no more documents in one message."""

_SPEAKER = re.compile(
    r"\s{0,4}(?:\[(@?[^\W\d][\w .'-]{0,31})\]:?|<(@?[\w.-]{1,32})>:?|"
    r"\**(@?[^\W\d][\w.'-]{0,23}(?: [\w.'-]{1,24})?)\**[:：]\**)\s"
)
_REFERENCE = re.compile(r"#\d{4,20}|\b(?=[A-Z-]{0,8}\d)(?=[\d-]{0,8}[A-Z])[A-Z\d][A-Z\d-]{5,30}\b")
_MONEY = re.compile(
    r"(?:[$€£¥₹₩]|USD|EUR|GBP|CHF) ?\d[\d,.]{0,15}|\d[\d,.]{0,15} ?(?:[€£₽元円원]|% off|USD|EUR|GBP|CHF)"
)
_SHORT_REPLY = 600


def has_several_speakers(turns: Sequence[Turn]) -> bool:
    """By the messages' names, or by a prefix such as "[Ana]:" on most of them."""
    messages = [message for turn in turns for message in turn.fragments]
    if len({message.name for message in messages} - {None}) > 1:
        return True
    found = [match for message in messages if (match := _SPEAKER.match(message.text))]
    return len({match[match.lastindex or 0] for match in found}) > 1 and 3 * len(found) >= 2 * len(messages)


def tools_used(turn: Turn, read_only: Collection[str]) -> tuple[bool, tuple[str, ...]]:
    """Whether the turn's reply used any tool, and the names of those that may have had an effect."""
    calls = [call for message in turn.after for call in message.calls] + calls_in_text(turn.reply)
    if not calls:
        # A result whose call we cannot see may be of anything.
        return (True, ("unnamed",)) if turn.used_tools else (False, ())
    with_effect = [call.name or "unnamed" for call in calls if not (call.read_only or call.name in read_only)]
    return True, tuple(dict.fromkeys(with_effect))


def holds_system_message(turn: Turn) -> bool:
    """Merging the turn with another would move that message."""
    return any(message.role == "system" for message in turn.before)


def is_plain_reply(turn: Turn) -> bool:
    """Nothing but the assistant's text follows the turn: no system message, tool use or media."""
    return all(
        message.role == "assistant" and not message.calls and not message.media for message in turn.after
    )


def gives_its_word(reply: str, user_turns: Iterable[str]) -> bool:
    """Whether it states a price or hands out a code, which the user will hold it to."""
    if len(reply) > _SHORT_REPLY or "=" in reply or "`" in reply:
        return False
    prices, references = numbers_in(" ".join(_MONEY.findall(reply))), _REFERENCE.findall(reply)
    if not prices and not references:
        return False
    given = " ".join(user_turns).upper()
    return not prices <= numbers_in(given) or any(code.lstrip("#") not in given for code in references)
