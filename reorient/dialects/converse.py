"""Bedrock's Converse: a block's one key says what it holds, and a cache mark is a block of its own."""

import base64
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from reorient.dialects.aws import BedrockEndpoint
from reorient.dialects.base import Body, ObservedReply
from reorient.dialects.base_dialect import BaseDialect, joined_text
from reorient.dialects.cache_marks import mark_of, mark_on, with_mark
from reorient.dialects.content import objects_in
from reorient.dialects.conversation import Message, Part, Role, ToolCall
from reorient.dialects.system_apart import SystemApartApi
from reorient.dialects.tools import server_call
from reorient.dialects.usage import Usage, count
from reorient.errors import UnreadableError, UnsafePromptError

_ROLES: dict[str, Role] = {"system": "system", "user": "user", "assistant": "assistant"}
_MAX_PER_MESSAGE = {"document": 5, "image": 20, "video": 1}
_NATURAL_ENDS = ("end_turn", "stop_sequence")
_REFUSALS = ("guardrail_intervened", "content_filtered", "refusal")
# The roles must alternate, and a message must hold something.
_NO_REPLY = {"text": "(no reply)"}


class ConverseDialect(BaseDialect):
    caches_by_block = True

    def read(self, raw: Any, position: int) -> Message:
        role = _ROLES.get(str(raw.get("role"))) if isinstance(raw, Mapping) else None
        if role is None:
            raise UnreadableError(f"message {position} has no known role")
        content = raw.get("content")
        if not isinstance(content, list | tuple) or not all(isinstance(block, Mapping) for block in content):
            raise UnreadableError(f"message {position} has no list of blocks")
        if role == "user" and any("toolResult" in block for block in content):
            role = "tool"
        parts = _read_parts(content, role)
        calls = tuple(map(_read_call, objects_in([block.get("toolUse") for block in content])))
        signed = bool(self.signatures(raw))
        return Message(role, joined_text(parts), parts, raw, position, calls, signed=signed)

    def write(self, message: Message) -> Any:
        content = []
        for part in message.parts:
            content.append(part.raw or {"text": part.text})
            if mark := mark_of(part):
                content.append(mark)
        for kind, limit in _MAX_PER_MESSAGE.items():
            own = sum(kind in block for block in message.raw["content"])
            if sum(kind in block for block in content) > max(limit, own):
                raise UnsafePromptError(f"The prompt is unsafe: a message has over {limit} {kind} blocks.")
        return {**message.raw, "content": content}

    def signatures(self, raw: Any) -> list[str]:
        return list(filter(None, map(_signature, objects_in(raw.get("content")))))

    def without_reasoning(self, raw: Any) -> Any | None:
        kept = [block for block in raw["content"] if not _signature(block)]
        return {**raw, "content": [_NO_REPLY, *kept] if all(map(mark_on, kept)) else kept}

    def new(self, role: Literal["user", "assistant"], text: str) -> Any:
        return {"role": role, "content": [{"text": text}]}


def _read_parts(content: Sequence[Mapping[str, Any]], role: Role) -> tuple[Part, ...]:
    alone = sum("cachePoint" not in block for block in content) == 1
    parts: list[Part] = []
    for block in content:
        match block:
            case {"cachePoint": _} if parts:
                parts[-1] = with_mark(parts[-1], mark_on(block))
            case {"text": str(text)}:
                parts.append(Part(text, None if alone else block))
            case {"citationsContent": {"content": cited}}:
                parts += [Part(str(piece.get("text") or ""), piece) for piece in objects_in(cited)]
            case {"toolResult": {"content": result}} if role == "tool":
                parts += _read_parts(objects_in(result), role)
            case {"json": value}:
                parts.append(Part(json.dumps(value, ensure_ascii=False, default=str), block))
            case {"cachePoint": _} | {"reasoningContent": _} | {"toolUse": _} | {"toolResult": _}:
                pass
            case _:
                # Guarded text too: as media it is never restated outside its guard.
                parts.append(Part(None, block))
    return tuple(parts)


def _read_call(use: Mapping[str, Any]) -> ToolCall:
    if use.get("type") == "server_tool_use":
        return server_call(use.get("toolUseId"), use.get("name"))
    return ToolCall(str(use.get("toolUseId")), str(use.get("name")))


def _signature(block: Mapping[str, Any]) -> str | None:
    """That of a block or of a stream's delta. boto3 holds as bytes what the wire holds as base64."""
    match block.get("reasoningContent"):
        case {"reasoningText": {"signature": str(text)}} | {"signature": str(text)}:
            return text
        case {"redactedContent": str(text)}:
            return text
        case {"redactedContent": bytes(data)}:
            return base64.b64encode(data).decode()
    return None


class ConverseApi(BedrockEndpoint, SystemApartApi):
    name = "converse"
    suffixes = ("/converse", "/converse-stream")
    dialect = ConverseDialect()
    system_key = "system"
    privacy_fields = ("requestMetadata",)
    counts_messages_as_claude = True

    def tool_definitions(self, body: Body) -> Iterable[Mapping[str, Any]]:
        config = body.get("toolConfig")
        tools = objects_in(config.get("tools") if isinstance(config, Mapping) else None)
        return objects_in([tool.get("toolSpec") for tool in tools])

    def side_request(self, body: Body, prompt: str, model: str | None) -> Body:
        request = super().side_request(body, prompt, model)
        # An account's policy may refuse any call without its guardrail. One option is for streams only.
        if isinstance(guardrail := body.get("guardrailConfig"), Mapping):
            request["guardrailConfig"] = {k: v for k, v in guardrail.items() if k != "streamProcessingMode"}
        return request

    def thinking_off(self, body: Body) -> Body:
        match body.get("additionalModelRequestFields"):
            case {"thinking": {"type": "disabled" | "between_tools" as kind}}:
                return {"additionalModelRequestFields": {"thinking": {"type": kind}}}
        return {}

    def read_response(self, response: Body, reply: ObservedReply) -> None:
        _read_stop(response.get("stopReason"), reply)
        _read_usage(response.get("usage"), reply)
        message = self.dialect.read(response["output"]["message"], 0)
        reply.pieces += [part.text for part in message.parts if part.text]
        reply.calls_tools |= bool(message.calls)
        reply.signatures += self.dialect.signatures(message.raw)

    def read_event(self, event: Body, reply: ObservedReply) -> None:
        match event:
            case {"contentBlockStart": {"start": {"toolUse": _}}}:
                reply.calls_tools = True
            case {"contentBlockDelta": {"delta": {"text": str(text)}}}:
                reply.pieces.append(text)
            case {"contentBlockDelta": {"delta": delta}}:
                reply.signatures += filter(None, [_signature(delta)])
            case {"messageStop": {"stopReason": reason}}:
                _read_stop(reason, reply)
            case {"metadata": {"usage": usage}}:
                reply.ended = True
                _read_usage(usage, reply)
            case {"error": _}:
                reply.failed = True

    def holds_token(self, event: Body) -> bool:
        return "contentBlockDelta" in event or "contentBlockStart" in event


def _read_stop(reason: Any, reply: ObservedReply) -> None:
    reply.complete = reason in _NATURAL_ENDS
    reply.refused |= reason in _REFUSALS


def _read_usage(usage: Any, reply: ObservedReply) -> None:
    if not usage:
        return
    cached, written = count(usage, "cacheReadInputTokens"), count(usage, "cacheWriteInputTokens")
    for_an_hour = [each for each in objects_in(usage.get("cacheDetails")) if each.get("ttl") == "1h"]
    reply.usage = Usage(
        # `inputTokens` leaves out what was read from the cache or written to it.
        prompt=count(usage, "inputTokens") + cached + written,
        completion=count(usage, "outputTokens"),
        cached=cached,
        cache_write=written,
        cache_write_long=sum(count(each, "inputTokens") for each in for_an_hour),
    )


CONVERSE_API = ConverseApi()
