"""A count of tokens that costs almost nothing, for the request path."""

from collections.abc import Iterator, Mapping
from typing import Any, Final

from reorient.dialects.conversation import CHARS_PER_TOKEN, Message, Part

TOKENS_PER_CALL: Final = 30
_TOKENS_PER_IMAGE: Final = 1200
# A file that is only named may be of any size. This is about three pages.
_TOKENS_PER_FILE: Final = 6000
# A page of a PDF is about 50 kB, and 2,000 tokens.
_BASE64_CHARS_PER_TOKEN: Final = 33
_LONGEST_LABEL: Final = 100
_TEXT_LABELS: Final = ("text", "content", "txt", "md", "csv", "html", "search_result", "searchResult")


def message_tokens(message: Message) -> int:
    """An estimate of a message's input tokens: its text, documents, media and tool calls."""
    tokens = TOKENS_PER_CALL * len(message.calls)
    for part in message.parts:
        tokens += part_tokens(part)
    return tokens


def part_tokens(part: Part) -> int:
    text = part.text
    if text is None:
        return _media_tokens(part.raw)
    # Other scripts take more tokens a character, about as they take more bytes.
    size = len(text) if text.isascii() else len(text.encode(errors="replace"))
    return -(-size // CHARS_PER_TOKEN)


def _media_tokens(block: Any) -> int:
    """Every API spells media in its own way, so this goes by the words in the block and by its size."""
    values = list(_keys_and_values(block))
    labels = [value[:_LONGEST_LABEL] for value in values if isinstance(value, str)]
    size = sum(map(len, values))
    if any(label in ("image", "image_url", "input_image") or label.startswith("image/") for label in labels):
        return _TOKENS_PER_IMAGE
    if any(label in _TEXT_LABELS or label.startswith(("text/", "data:text/")) for label in labels):
        return size // CHARS_PER_TOKEN
    return max(size // _BASE64_CHARS_PER_TOKEN, _TOKENS_PER_FILE)


def _keys_and_values(value: Any) -> Iterator[str | bytes]:
    if isinstance(value, str | bytes):
        yield value
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield str(key)
            yield from _keys_and_values(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _keys_and_values(item)
