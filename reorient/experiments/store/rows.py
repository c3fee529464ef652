"""Events as rows. The upstream and the caller chose some values, and none may spoil a whole batch."""

from collections.abc import Sequence
from typing import NamedTuple

import orjson

from reorient.dialects.usage import Usage
from reorient.experiments.billing import request_cost
from reorient.experiments.event import Event
from reorient.experiments.identity import canonical_id
from reorient.prices import PriceList

UNTIED = "~"
"""It joins a first turn's shared id to its request's id, until a conversation goes on from that turn."""

_MAX_TOKENS = 500_000_000
# They are in an index, whose entries PostgreSQL limits to 2,700 bytes.
_MAX_TOOLS = 6
_MAX_TOOL_NAME_LENGTH = 64
_NO_TEXT = (None, None, None)
_NO_USAGE = Usage()


class EventRow(NamedTuple):
    """The columns of the events' table but `id`, in their order."""

    at: float
    tenant: str
    conversation: str
    derived: int
    turn: int
    experiment: str | None
    variant: str | None
    shadow: int
    action: str
    carried: int
    signals: str
    reason: str
    bypass: str | None
    model: str
    completion: str | None
    status: int
    error: str | None
    failed: int
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int
    estimated: int
    added_tokens: int
    side_calls: int
    side_tokens: int
    cost: float | None
    added_cost: float | None
    engine_seconds: float
    first_token_seconds: float | None
    seconds: float
    received: str | None
    sent: str | None
    reply: str | None
    request: str
    opening: str | None
    end_user: str | None
    sent_as: str | None
    probabilities: str | None
    request_turns: str | None
    dropped_replies: str | None
    blocking_tools: str | None
    recovered: int
    cache_write_tokens: int


def event_row(event: Event, prices: PriceList) -> EventRow:
    """`event` must have its `request_id`."""
    assert event.request_id
    request = event.request_id
    if not (_is_plausible(event.usage) and _is_plausible(event.side_usage)):
        event = event._replace(usage=Usage(estimated=True), side_usage=Usage())
    identity, outcome, assignment, usage = event.identity, event.outcome, event.assignment, event.usage
    cost = request_cost(event, prices)
    received, sent, reply = [text and storable(text) for text in event.capture or _NO_TEXT]
    return EventRow(
        at=event.at,
        tenant=event.tenant,
        conversation=identity.conversation if identity.settled else untied_id(identity.conversation, request),
        derived=int(identity.derived),
        turn=outcome.turn,
        experiment=assignment.experiment.name if assignment else None,
        variant=assignment.variant if assignment else None,
        shadow=int(event.shadow),
        action=outcome.action,
        carried=int(outcome.carried),
        signals=",".join(outcome.signals),
        reason=storable(outcome.reason),
        bypass=outcome.bypass,
        model=storable(event.model),
        completion=canonical_id(event.completion_id) if event.completion_id else None,
        status=event.status,
        error=event.error,
        failed=int(event.failed),
        prompt_tokens=usage.prompt,
        completion_tokens=usage.completion,
        cached_tokens=usage.cached,
        estimated=int(usage.estimated),
        added_tokens=outcome.added_tokens,
        side_calls=event.side_calls,
        side_tokens=event.side_usage.prompt + event.side_usage.completion,
        cost=cost.total,
        added_cost=cost.added,
        engine_seconds=event.engine_seconds,
        first_token_seconds=event.first_token_seconds,
        seconds=event.seconds,
        received=received,
        sent=sent,
        reply=reply,
        request=request,
        opening=None if identity.settled else identity.conversation,
        end_user=identity.user,
        sent_as=identity.sent_as and storable(identity.sent_as),
        probabilities=_json({name: round(float(chance), 4) for name, chance in outcome.probabilities}),
        request_turns=as_ranges(outcome.request_turns) or None,
        dropped_replies=as_ranges(outcome.dropped_replies) or None,
        blocking_tools=_json(_tool_names(outcome.blocking_tools)),
        recovered=int(event.recovered),
        cache_write_tokens=usage.cache_write,
    )


def untied_id(opening: str, request: str) -> str:
    return f"{opening}{UNTIED}{request}"


def as_ranges(turns: Sequence[int]) -> str:
    """Such as "1-3, 5", since a long chat would repeat thousands of numbers at each request."""
    runs: list[list[int]] = []
    for turn in turns:
        if runs and runs[-1][-1] == turn - 1:
            runs[-1].append(turn)
        else:
            runs.append([turn])
    return ", ".join([f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs])


def from_ranges(text: str | None) -> list[int]:
    ends = [part.split("-") for part in text.split(", ")] if text else []
    return [turn for pair in ends for turn in range(int(pair[0]), int(pair[-1]) + 1)]


def storable(text: str) -> str:
    """Neither database takes a lone surrogate, and PostgreSQL takes no NUL."""
    if not text.isascii():
        text = text.encode("utf-8", "replace").decode()
    return text.replace("\0", "\ufffd")


def _tool_names(names: Sequence[str]) -> list[str]:
    return [storable(name[:_MAX_TOOL_NAME_LENGTH]) for name in sorted(set(names))[:_MAX_TOOLS]]


def _json(value: object) -> str | None:
    return orjson.dumps(value).decode() if value else None


def _is_plausible(usage: Usage) -> bool:
    return usage == _NO_USAGE or all(0 <= number <= _MAX_TOKENS for number in usage if number is not None)
