"""Writes a changed prompt back in the client's dialect."""

from collections.abc import Sequence
from typing import Any, Final

from reorient.dialects.base_dialect import BaseDialect
from reorient.dialects.cache_marks import Mark, longer, mark_of, marks_in, place_marks, with_mark
from reorient.dialects.chat_messages import CHAT
from reorient.dialects.conversation import Dialect, Message, Part

# No provider caches a prefix of less than 512 tokens.
_SHORTEST_CACHED_CHARS: Final = 2000


def write(prompt: Sequence[Message], original: Sequence[Message], dialect: Dialect = CHAT) -> list[Any]:
    """The messages to send in place of `original`. Unchanged ones are the client's own objects.

    An edited message is written alike wherever the client has put its cache marks, since signed
    reasoning is bound to it. Raises `UnsafePromptError` if the provider would refuse the result.
    """
    if not isinstance(dialect, BaseDialect):
        return [dialect.write(message) if message.edited else message.raw for message in prompt]
    prompt = dialect.conform(prompt, original)
    has_marks = any(marks_in(message.raw) for message in original)
    marked = place_marks(prompt, original) if has_marks else prompt
    may_keep_blocks = dialect.caches_by_block or has_marks
    own_parts = {id(part) for message in original for part in message.parts} if may_keep_blocks else set()
    written, chars = [], 0
    for unmarked, message in zip(prompt, marked, strict=True):
        chars += len(message.text)
        if message.edited:
            # Some servers take only strings, so a client that shows no sign of caching gets one.
            keeps_blocks = dialect.caches_by_block or (has_marks and chars >= _SHORTEST_CACHED_CHARS)
            ends = [keeps_blocks and id(part) in own_parts for part in unmarked.parts]
            written.append(dialect.write(message.with_parts(_as_blocks(message.parts, ends))))
        elif not message.drops_reasoning:
            written.append(message.raw)
        elif (rest := dialect.without_reasoning(message.raw)) is not None:
            written.append(rest)
    return written


def _as_blocks(parts: Sequence[Part], ends: Sequence[bool]) -> list[Part]:
    """Join each run of plain texts into one part. `ends` says which parts also end a run."""
    blocks: list[Part] = []
    run: list[Part] = []
    for part, ends_run in zip(parts, ends, strict=True):
        if part.raw is not None:
            _end_run(run, blocks)
            blocks.append(part)
            continue
        run.append(part)
        if ends_run and (part.text or "").strip():
            _end_run(run, blocks)
    _end_run(run, blocks)
    return blocks


def _end_run(run: list[Part], blocks: list[Part]) -> None:
    text = "".join([part.text or "" for part in run])
    mark: Mark | None = None
    for found in filter(None, map(mark_of, run)):
        mark = longer(mark, found)
    run.clear()
    # Providers refuse a block that is only white space.
    if text.strip():
        blocks.append(with_mark(Part(text), mark))
    elif mark and blocks:
        blocks[-1] = with_mark(blocks[-1], longer(mark_of(blocks[-1]), mark))
