"""Anthropic's Messages: `system` stands apart, and tool results are blocks in a user-role message."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import structs

from reorient.dialects.base import Body, ObservedReply
from reorient.dialects.base_dialect import joined_text
from reorient.dialects.bypass import Bypass
from reorient.dialects.chat_messages import CALL_TYPES, ChatDialect
from reorient.dialects.content import blocks, objects_in, read_content
from reorient.dialects.conversation import Message, Part
from reorient.dialects.system_apart import SystemApartApi
from reorient.dialects.usage import Usage, count, named_cost, total_usage
from reorient.errors import UnsafePromptError

_NATURAL_ENDS = ("end_turn", "stop_sequence")
# This API demands a limit. Every model accepts this one, and a reply that it cuts is not used.
_SIDE_CALL_TOKENS = 4096
_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
}


def with_tool_results(message: Message) -> Message:
    """`message`, seen as a tool's if it is a user's message that holds tool results."""
    if message.role != "user" or not any(blocks([part.raw for part in message.media], "tool_result")):
        return message
    # Text beside a result cannot be parted from it, so the whole message is no user turn.
    parts: list[Part] = []
    for part in message.parts:
        is_result = part.text is None and part.raw.get("type") == "tool_result"
        parts += read_content(part.raw.get("content"))[1] if is_result else [part]
    return structs.replace(message, role="tool", text=joined_text(parts), parts=tuple(parts))


class AnthropicDialect(ChatDialect):
    caches_by_block = True

    def read(self, raw: Any, position: int) -> Message:
        message = super().read(raw, position)
        if message.role == "system" and message.media:
            # Its other blocks add and remove tools.
            return structs.replace(
                message, parts=tuple([part for part in message.parts if part.text is not None])
            )
        return with_tool_results(message)

    def conform(self, prompt: Sequence[Message], original: Sequence[Message]) -> Sequence[Message]:
        if _misplaced_system_messages(prompt) - _misplaced_system_messages(original):
            raise UnsafePromptError("The prompt is unsafe: a system message is parted from its user turn.")
        return prompt


def _misplaced_system_messages(messages: Sequence[Message]) -> set[int]:
    """The positions of the system messages that do not stand between a user's message and the reply."""
    misplaced: set[int] = set()
    waiting: list[int] = []
    follows_user = False
    for message in messages:
        if message.role == "system":
            waiting.append(message.position)
            continue
        if not (follows_user and message.role == "assistant"):
            misplaced.update(waiting)
        waiting, follows_user = [], message.role != "assistant"
    return misplaced if follows_user else misplaced.union(waiting)


class AnthropicApi(SystemApartApi):
    name = "anthropic"
    suffixes: tuple[str, ...] = ("/messages",)
    dialect = AnthropicDialect()
    system_key = "system"
    privacy_fields = (
        "metadata",
        "inference_geo",
        "billing_policy",
        "anthropic_version",
        "cache_salt",
        "chat_template_kwargs",
    )
    counts_messages_as_claude = True

    def matches(self, path: str) -> bool:
        # OpenAI's Assistants API ends its paths the same way.
        return super().matches(path) and "/threads/" not in path

    def bypass(self, body: Body) -> Bypass | None:
        # A new thread stores what we send, and later turns would build on that unseen.
        if body.get("thread"):
            return "server_history"
        # The server ignores all that precedes a compaction block, in favour of its own summary.
        if any(_blocks_in_history(body, "compaction")):
            return "server_history"
        return None

    def tool_definitions(self, body: Body) -> Iterable[Mapping[str, Any]]:
        yield from super().tool_definitions(body)
        for listing in _blocks_in_history(body, "mcp_tool_listing"):
            yield from objects_in(listing.get("tools"))

    def side_request(self, body: Body, prompt: str, model: str | None) -> Body:
        return {**super().side_request(body, prompt, model), "max_tokens": _SIDE_CALL_TOKENS}

    def thinking_off(self, body: Body) -> Body:
        match body.get("thinking"):
            case {"type": "disabled" | "between_tools" as kind}:
                return {"thinking": {"type": kind}}
        return {}

    def error_body(self, status: int, code: str | None, message: str) -> Body:
        kind = _ERROR_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
        return {"type": "error", "error": {"type": kind, "message": message, "code": code}}

    def read_response(self, response: Body, reply: ObservedReply) -> None:
        if isinstance(response.get("id"), str):
            reply.id = response["id"]
        reply.failed |= response.get("type") == "error"
        _read_usage(response.get("usage"), reply)
        _read_stop(response.get("stop_reason"), reply)
        for block in response.get("content") or ():
            _read_block(block, reply)

    def read_event(self, event: Body, reply: ObservedReply) -> None:
        match event.get("type"):
            case "message_start":
                self.read_response(event["message"], reply)
            case "content_block_start":
                _read_block(event["content_block"], reply)
            case "content_block_delta":
                _read_block(event["delta"], reply)
            case "message_delta":
                reply.ended = True
                _read_usage(event.get("usage"), reply)
                _read_stop(event["delta"].get("stop_reason"), reply)
            case "error":
                reply.failed = True

    def holds_token(self, event: Body) -> bool:
        if event.get("type") == "content_block_start":
            block = event["content_block"]
            return block.get("type") in CALL_TYPES or bool(block.get("text"))
        return event.get("type") == "content_block_delta"


def _blocks_in_history(body: Body, kind: str) -> Iterable[Mapping[str, Any]]:
    for message in objects_in(body.get("messages")):
        if not isinstance(content := message.get("content"), str):
            yield from blocks(content, kind)


def _read_block(block: Body, reply: ObservedReply) -> None:
    reply.calls_tools |= block.get("type") in CALL_TYPES
    if block.get("type") in ("thinking", "signature_delta", "redacted_thinking"):
        reply.signatures += filter(None, [block.get("signature") or block.get("data")])
    if block.get("type") in ("text", "text_delta") and isinstance(block.get("text"), str):
        reply.pieces.append(block["text"])


def _read_stop(reason: Any, reply: ObservedReply) -> None:
    reply.complete = reason in _NATURAL_ENDS
    reply.refused |= reason == "refusal"
    reply.calls_tools |= reason == "tool_use"


def _read_usage(usage: Any, reply: ObservedReply) -> None:
    if not usage:
        return
    # The top level leaves out some iterations, such as a compaction. A stream's counts are running
    # totals, and its last event may give the output alone. So the highest of each count holds.
    iterations = total_usage(map(_counts, objects_in(usage.get("iterations"))))
    known = (reply.usage or Usage(), _counts(usage), iterations)
    reply.usage = Usage(
        prompt=max(each.prompt for each in known),
        completion=max(each.completion for each in known),
        cached=max(each.cached for each in known),
        cost=named_cost(usage),
        cache_write=max(each.cache_write for each in known),
        cache_write_long=max(each.cache_write_long for each in known),
    )


def _counts(usage: Any) -> Usage:
    cached, written = count(usage, "cache_read_input_tokens"), count(usage, "cache_creation_input_tokens")
    return Usage(
        # `input_tokens` leaves out what was read from the cache or written to it.
        prompt=count(usage, "input_tokens") + cached + written,
        completion=count(usage, "output_tokens"),
        cached=cached,
        cache_write=written,
        cache_write_long=count(usage, "cache_creation", "ephemeral_1h_input_tokens"),
    )


ANTHROPIC_API = AnthropicApi()
