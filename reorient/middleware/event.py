"""Turns a finished exchange into the event that is stored and counted."""

from functools import lru_cache
from itertools import accumulate
from urllib.parse import urlsplit

from reorient.dialects.turns import read
from reorient.experiments import Capture, Event, Outcome, reply_digest
from reorient.experiments.billing import added_input
from reorient.middleware.exchange import Exchange
from reorient.middleware.meter import NO_USAGE, usage_of
from reorient.prices import message_tokens

# As OpenTelemetry's `gen_ai.provider.name` spells them.
_PROVIDER_BY_HOST = {
    "openai.azure.com": "azure.ai.openai",
    "cognitiveservices.azure.com": "azure.ai.openai",
    "ai.azure.com": "azure.ai.inference",
    "api.openai.com": "openai",
    "api.anthropic.com": "anthropic",
    "generativelanguage.googleapis.com": "gcp.gemini",
    "aiplatform.googleapis.com": "gcp.vertex_ai",
    "amazonaws.com": "aws.bedrock",
    "api.deepseek.com": "deepseek",
    "api.groq.com": "groq",
    "api.mistral.ai": "mistral_ai",
    "api.x.ai": "x_ai",
}
_PROVIDER_BY_API = {
    "chat": "openai",
    "responses": "openai",
    "anthropic": "anthropic",
    "gemini": "gcp.gemini",
    "converse": "aws.bedrock",
}


def event_of(exchange: Exchange, error: str | None, *, capture_text: bool) -> Event | None:
    """None where the client left before its request had been read."""
    if exchange.identity is None:
        return None
    meter, reply = exchange.meter, exchange.meter.reply
    # SDKs hang up after the last event, without waiting for the end of the body.
    if error == "client_left" and (reply.ended or reply.failed):
        error = None
    if error is None and reply.failed:
        error = "upstream_error"
    answered, seconds = 200 <= exchange.status < 300, meter.seconds()
    first_token_seconds = meter.first_token_seconds
    if first_token_seconds is None and answered and not error:
        first_token_seconds = seconds
    added_tokens = 0 if exchange.shadow else exchange.decision.added_tokens
    return Event(
        at=meter.at,
        identity=exchange.identity,
        outcome=Outcome.of(exchange.decision),
        assignment=exchange.assignment,
        tenant=exchange.caller.tenant,
        shadow=exchange.shadow,
        model=exchange.model,
        completion_id=reply.id if isinstance(reply.id, str) else None,
        status=exchange.status,
        error=error,
        usage=usage_of(reply, meter.prompt_tokens + added_tokens) if answered else NO_USAGE,
        side_calls=len(meter.side_usages),
        side_usage=meter.side_usage(),
        side_model=meter.side_model,
        engine_seconds=meter.engine_seconds,
        first_token_seconds=first_token_seconds,
        seconds=seconds,
        recovered=exchange.recovered,
        provider=_provider(exchange.api.name, exchange.caller.endpoint),
        reply_digest=reply_digest(reply.text) if answered and not exchange.identity.settled else None,
        added_input=price_of_edit(exchange),
        capture=_capture(exchange) if capture_text else None,
    )


def price_of_edit(exchange: Exchange) -> float | None:
    """What the edit adds to the input bill, in tokens at full price. None where no cache is at stake."""
    chat, decision, rules = exchange.chat, exchange.decision, exchange.cache_rules
    if not decision.changed:
        return None
    if chat is None:
        return exchange.meter.added_input
    lacking = rules.minimum - max(decision.added_tokens, 0)
    if all(so_far < lacking for so_far in accumulate(map(message_tokens, chat.messages))):
        return None
    unchanged, dialect = {id(message.raw): message for message in chat.messages}, exchange.api.dialect
    sent = [unchanged.get(id(raw)) or dialect.read(raw, at) for at, raw in enumerate(decision.messages)]
    return added_input(chat.messages, sent, carried=decision.carried, rules=rules)


def _capture(exchange: Exchange) -> Capture | None:
    if exchange.chat is None:
        return None
    changed = exchange.answered_messages
    if exchange.shadow and exchange.decision.changed:
        changed = exchange.decision.messages
    sent = read(changed, exchange.api.dialect).messages if changed else None
    return Capture.of(exchange.chat.messages, sent, exchange.meter.reply.text)


@lru_cache(maxsize=256)
def _provider(api_name: str, url: str) -> str | None:
    """By the upstream's host where that is a known one, and otherwise by the API that it speaks."""
    host = urlsplit(url).hostname or ""
    for suffix, provider in _PROVIDER_BY_HOST.items():
        if host.endswith(suffix):
            return provider
    return _PROVIDER_BY_API.get(api_name)
