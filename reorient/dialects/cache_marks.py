"""Cache marks, which say where a cached prefix ends: how to find them, and where they go after an edit."""

from collections.abc import Mapping, Sequence
from typing import Any, Final

from reorient.dialects.conversation import Message, Part

Mark = Mapping[str, Any]
"""A mark as the client spelled it, with its key: `{"cache_control": {"type": "ephemeral"}}`."""

MARK_KEYS: Final = ("cache_control", "prompt_cache_breakpoint", "cachePoint")
_SHORTEST_MINUTES: Final = 5
_MINUTES: Final = {"30m": 30, "1h": 60, "12h": 720}


class MarkedPart(Part, frozen=True):
    """A part that ends a cached prefix. The mark is not in `raw`, so that moving it changes nothing else."""

    mark: Mark | None = None


def mark_on(block: Mapping[str, Any]) -> Mark | None:
    """The mark that a block or a message holds itself."""
    for key in MARK_KEYS:
        if block.get(key):
            return {key: block[key]}
    return None


def without_mark(block: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in block.items() if key not in MARK_KEYS}


def mark_of(part: Part) -> Mark | None:
    return part.mark if isinstance(part, MarkedPart) else None


def with_mark(part: Part, mark: Mark | None) -> Part:
    if mark is mark_of(part):
        return part
    return MarkedPart(part.text, part.raw, mark)


def marks_in(raw: Any) -> list[Mark]:
    """Every mark in a message as the client sent it, in order."""
    fields = raw if isinstance(raw, (dict, Mapping)) else getattr(raw, "__dict__", {})
    content = fields.get("content") or fields.get("output")
    marks = []
    if isinstance(content, (list, tuple)):
        for block in content:
            marks += marks_in(block)
    if mark := mark_on(fields):
        marks.append(mark)
    return marks


def minutes(mark: Mark) -> int:
    """How long the mark asks the provider to keep the prefix."""
    (options,) = mark.values()
    ttl = options.get("ttl") if isinstance(options, Mapping) else None
    return _MINUTES.get(str(ttl), _SHORTEST_MINUTES)


def longer(first: Mark | None, second: Mark | None) -> Mark | None:
    """The mark that stays where two fall on one block."""
    return max(filter(None, (first, second)), key=minutes, default=None)


def place_marks(prompt: Sequence[Message], original: Sequence[Message]) -> list[Message]:
    """`prompt` with each mark of `original` on a block that is sent, and in an order that providers accept.

    A mark whose block is left out moves to the next user message. No mark is ever added.
    """
    origins = {id(part): message.position for message in original for part in message.parts}
    lost = _lost_marks(prompt, original)
    placed, seen = [], set[int]()
    shortest: Mark | None = None
    for message in prompt:
        takes_marks = message.role == "user" and bool(message.parts)
        arrived = [entry for entry in lost if takes_marks and entry[0] <= message.position]
        if takes_marks and (message.edited or arrived):
            lost = lost[len(arrived) :]
            marks = _first_marks(message.parts, seen)
            for position, mark in arrived:
                wanted = _last_part_from(message.parts, origins, position)
                at = next((at for at in range(wanted, len(marks)) if not marks[at]), wanted)
                marks[at] = longer(marks[at], mark)
            marks = _in_legal_order(marks, shortest)
            message = message.with_parts(list(map(with_mark, message.parts, marks)))
            sent = list(filter(None, marks))
        else:
            sent = marks_in(message.raw)
        shortest = min(filter(None, [shortest, *sent]), key=minutes, default=None)
        placed.append(message)
    return placed


def _lost_marks(prompt: Sequence[Message], original: Sequence[Message]) -> list[tuple[int, Mark]]:
    """The marks that `prompt` no longer holds, each with the position of its message."""
    sent = {message.position for message in prompt}
    sent_parts = {id(part) for message in prompt for part in message.parts}
    lost = []
    marks: Sequence[Mark | None]
    for message in original:
        if message.role == "user":
            marks = [mark_of(part) for part in message.parts if id(part) not in sent_parts]
        else:
            marks = [] if message.position in sent else marks_in(message.raw)
        lost += [(message.position, mark) for mark in marks if mark]
    return lost


def _first_marks(parts: Sequence[Part], seen: set[int]) -> list[Mark | None]:
    """The parts' marks. A part that is sent twice keeps its mark the first time only."""
    marks = []
    for part in parts:
        marks.append(None if id(part) in seen else mark_of(part))
        seen.add(id(part))
    return marks


def _last_part_from(parts: Sequence[Part], origins: Mapping[int, int], position: int) -> int:
    """The index of the last part that the client sent up to `position`, or else of the last part."""
    sent = [(origins[id(part)], at) for at, part in enumerate(parts) if id(part) in origins]
    earlier = [(origin, at) for origin, at in sent if origin <= position]
    return max(earlier)[1] if earlier else len(parts) - 1


def _in_legal_order(marks: Sequence[Mark | None], shortest: Mark | None) -> list[Mark | None]:
    """Longer lifetimes come first, and none is longer than the `shortest` in the messages before."""
    ordered = sorted(filter(None, marks), key=minutes, reverse=True)
    if shortest:
        ordered = [shortest if minutes(mark) > minutes(shortest) else mark for mark in ordered]
    return [ordered.pop(0) if mark else None for mark in marks]
