"""What a prompt costs, given the prompt that the provider has cached from the request before."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from operator import eq
from typing import Any, Final, NamedTuple

from reorient.dialects.cache_marks import Mark, mark_of, marks_in, minutes
from reorient.dialects.conversation import Message, Part
from reorient.dialects.prefix import common_prefix_length
from reorient.dialects.usage import Usage
from reorient.prices.cache_rules import DEFAULT_CACHE_RULES, CacheRules
from reorient.prices.tokens import TOKENS_PER_CALL, message_tokens, part_tokens

_LONG_MINUTES: Final = 60


class _Block(NamedTuple):
    content: Any
    """Equal for two blocks that the provider takes for the same."""
    tokens: int
    mark: Mark | None


def input_cost(
    prompt: Sequence[Message],
    previous_prompt: Sequence[Message] = (),
    rules: CacheRules = DEFAULT_CACHE_RULES,
) -> float:
    """The cost of `prompt`, where an ordinary input token costs 1.

    `previous_prompt` is what was sent for the same conversation just before; empty at its first turn.
    A prompt of 2,000 tokens that repeats 1,500 of them costs 500 + 0.1 * 1,500 by the default rules.
    """
    usage = input_usage(prompt, previous_prompt, rules)
    ordinary = usage.prompt - usage.cached - usage.cache_write
    short_writes = usage.cache_write - usage.cache_write_long
    writes = short_writes * rules.write + usage.cache_write_long * rules.write_long
    return ordinary + usage.cached * rules.read + writes


def input_usage(
    prompt: Sequence[Message],
    previous_prompt: Sequence[Message] = (),
    rules: CacheRules = DEFAULT_CACHE_RULES,
) -> Usage:
    """An estimate of the tokens of `prompt`, and of how many are read from the cache or written to it."""
    tokens = [message_tokens(message) for message in prompt]
    total = sum(tokens)
    if total < rules.minimum:
        return Usage(total, estimated=True)
    if not rules.automatic:
        return _usage_by_marks([*_blocks(prompt, rules)], [*_blocks(previous_prompt, rules)], total, rules)
    # Most of a prompt repeats the one before, and needs no parting into blocks.
    same = len(list(takewhile(bool, map(eq, prompt, previous_prompt))))
    rest = _shared_tokens(_blocks(prompt[same:], rules), _blocks(previous_prompt[same:], rules), rules)
    read = _if_long_enough(sum(tokens[:same]) + rest, rules)
    return Usage(total, cached=read, estimated=True, cache_write=total - read)


def _usage_by_marks(blocks: list[_Block], previous: list[_Block], total: int, rules: CacheRules) -> Usage:
    cacheable = _if_long_enough(_tokens_to_last_mark(blocks), rules)
    stored = _tokens_to_last_mark(previous)
    read = _if_long_enough(min(_shared_tokens(blocks, previous, rules), stored, cacheable), rules)
    long = max(min(_tokens_to_last_mark(blocks, _LONG_MINUTES), cacheable) - read, 0)
    return Usage(total, cached=read, estimated=True, cache_write=cacheable - read, cache_write_long=long)


def _if_long_enough(tokens: int, rules: CacheRules) -> int:
    return tokens if tokens >= rules.minimum else 0


def _blocks(messages: Sequence[Message], rules: CacheRules) -> Iterator[_Block]:
    for message in messages:
        opening = (message.role, message.calls, message.signed)
        own = [_Block(opening, TOKENS_PER_CALL * len(message.calls), None)]
        for part in message.parts:
            own.append(_Block(part.raw if part.text is None else part.text, part_tokens(part), mark_of(part)))
        if not rules.automatic and message.role != "user":
            # The mark may be on a tool's block, which is no part.
            own[-1] = own[-1]._replace(mark=own[-1].mark or next(iter(marks_in(message.raw)), None))
        if rules.whole_messages:
            own = [_Block([block.content for block in own], sum(block.tokens for block in own), own[-1].mark)]
        yield from own


def _shared_tokens(blocks: Iterable[_Block], previous: Iterable[_Block], rules: CacheRules) -> int:
    shared = 0
    for block, earlier in zip(blocks, previous, strict=False):
        if block.content != earlier.content:
            if rules.unit == "token" and isinstance(block.content, str) and isinstance(earlier.content, str):
                length = common_prefix_length(block.content, earlier.content)
                shared += part_tokens(Part(block.content[:length]))
            break
        shared += block.tokens
    return shared


def _tokens_to_last_mark(blocks: Sequence[_Block], at_least_minutes: int = 0) -> int:
    so_far = marked = 0
    for block in blocks:
        so_far += block.tokens
        if block.mark and minutes(block.mark) >= at_least_minutes:
            marked = so_far
    return marked
