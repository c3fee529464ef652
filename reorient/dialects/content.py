"""A message's `content` as Chat Completions, Responses, Anthropic's Messages and LangChain spell it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Final

from reorient.dialects.base_dialect import joined_text
from reorient.dialects.cache_marks import MARK_KEYS, mark_of, mark_on, with_mark, without_mark
from reorient.dialects.conversation import Part
from reorient.errors import UnreadableError

_TEXT_TYPES: Final = ("text", "input_text", "output_text")
_PLAIN_TEXT_KEYS: Final = frozenset({"type", "text", *MARK_KEYS})


def read_content(content: Any) -> tuple[str, tuple[Part, ...]]:
    """The text and parts of a `content` value. Every block that is not text is taken for media."""
    if isinstance(content, str):
        return content, (Part(content),)
    if content is None:
        return "", ()
    if not isinstance(content, list | tuple):
        raise UnreadableError(f"content must be a string or a list, not {type(content).__name__}")
    parts = tuple([_read_part(raw, alone=len(content) == 1) for raw in content])
    return joined_text(parts), parts


def _read_part(raw: Any, alone: bool) -> Part:
    if isinstance(raw, str):
        return Part(raw, raw)
    if not isinstance(raw, Mapping):
        raise UnreadableError(f"a content part must be an object, not {type(raw).__name__}")
    mark = mark_on(raw)
    block = without_mark(raw) if mark else raw
    if raw.get("type") not in _TEXT_TYPES:
        return with_mark(Part(None, block), mark)
    if not isinstance(raw.get("text"), str):
        raise UnreadableError("a text part has no text")
    # Clients turn a string into one block in order to mark it, and back again at the next turn.
    is_plain = alone and raw.keys() <= _PLAIN_TEXT_KEYS
    return with_mark(Part(raw["text"], None if is_plain else block), mark)


def write_content(parts: Sequence[Part], text_type: str = "text") -> str | list[Any]:
    """A block for each part; or a string, for one plain text without a mark."""
    if not parts:
        return ""
    if len(parts) == 1 and parts[0].raw is None and not mark_of(parts[0]):
        return parts[0].text or ""
    return [_write_part(part, text_type) for part in parts]


def _write_part(part: Part, text_type: str) -> Any:
    mark = mark_of(part)
    if part.raw is not None and not mark:
        return part.raw
    block = part.raw if isinstance(part.raw, Mapping) else {"type": text_type, "text": part.text}
    return {**block, **(mark or {})}


def objects_in(value: Any) -> list[Mapping[str, Any]]:
    """The objects in a value that ought to be a list of them."""
    return [item for item in value if isinstance(item, Mapping)] if isinstance(value, (list, tuple)) else []


def blocks(content: Any, *types: str) -> Iterator[Mapping[str, Any]]:
    """The content blocks of the given types."""
    return (block for block in objects_in(content) if block.get("type") in types)
