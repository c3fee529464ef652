"""OpenAI's Responses: `input` is a string or typed items, and `instructions` stands apart."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import Any

from msgspec import structs

from reorient.dialects.base import Body, ObservedReply
from reorient.dialects.bypass import Bypass
from reorient.dialects.chat import CHAT_API
from reorient.dialects.chat_messages import ChatDialect
from reorient.dialects.content import blocks, objects_in, read_content, write_content
from reorient.dialects.conversation import Message, ToolCall
from reorient.dialects.system_apart import SystemApartApi
from reorient.dialects.tools import server_call
from reorient.dialects.usage import Usage, count, named_cost
from reorient.errors import UnreadableError

NO_TOOL_USE = (
    "configuration_update",
    "additional_tools",
    "mcp_list_tools",
    "reasoning_deadline",
    "current_time_reminder",
)
_ON_SERVER = ("item_reference", "compaction", "compaction_trigger")
_NAMED_CALLS = ("function_call", "custom_tool_call", "mcp_call", "mcp_approval_request")
_VALID_WITHOUT_ID = ("message", "function_call", "custom_tool_call")
_FINAL_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def item_type(item: Any) -> Any:
    """An item's type, which a message and a reference may leave out."""
    if not isinstance(item, Mapping):
        return None
    if item.get("type"):
        return item["type"]
    if "role" in item:
        return "message"
    return "item_reference" if "id" in item else None


def item_call(item: Mapping[str, Any]) -> ToolCall:
    """The call that an item makes. An item of an unknown type is taken for a call with an effect."""
    kind, call_id = item["type"], item.get("call_id") or item.get("id")
    if kind in _NAMED_CALLS:
        return ToolCall(str(call_id), str(item.get("name") or kind))
    return server_call(call_id, kind.removesuffix("_call"))


class ResponsesDialect(ChatDialect):
    def read(self, raw: Any, position: int) -> Message:
        kind = item_type(raw)
        if kind == "message":
            return super().read(raw, position)
        if not isinstance(kind, str):
            raise UnreadableError(f"input item {position} has no type")
        if kind == "reasoning":
            return Message("assistant", "", (), raw, position, signed=_is_sealed(raw))
        if kind in NO_TOOL_USE:
            return Message("system", "", (), raw, position)
        if kind.endswith("_output") or kind == "mcp_approval_response":
            output = raw.get("output")
            text, parts = read_content(output if isinstance(output, str | list) else None)
            return Message("tool", text, parts, raw, position)
        return Message("assistant", "", (), raw, position, calls=(item_call({**raw, "type": kind}),))

    def write(self, message: Message) -> Any:
        text_type = "output_text" if message.role == "assistant" else "input_text"
        return {**message.raw, "content": write_content(message.parts, text_type)}

    def without_reasoning(self, raw: Any) -> Any | None:
        if item_type(raw) == "reasoning":
            return None
        # The server finds an item's reasoning by its id, and refuses the item without it.
        return {key: value for key, value in raw.items() if key != "id"}

    def conform(self, prompt: Sequence[Message], original: Sequence[Message]) -> Sequence[Message]:
        """Keep each reasoning item with the items that it led to, or else take their ids away."""
        sent = {message.position: message for message in prompt}
        for reasoning in filter(_is_reasoning, original):
            followers = [m.position for m in takewhile(_is_follower, original[reasoning.position + 1 :])]
            kept = [sent[position] for position in followers if position in sent]
            own = sent.get(reasoning.position)
            is_parted = bool(followers) and followers[0] not in sent
            if own and not own.drops_reasoning and not is_parted:
                continue
            if any(item_type(message.raw) not in _VALID_WITHOUT_ID for message in kept):
                # A hosted tool's call needs its id. The server itself ignores reasoning that no longer fits.
                sent[reasoning.position] = reasoning
                continue
            sent.pop(reasoning.position, None)
            sent.update(
                {message.position: structs.replace(message, drops_reasoning=True) for message in kept}
            )
        return [sent[position] for position in sorted(sent)]


def _is_sealed(reasoning: Mapping[str, Any]) -> bool:
    """Whether the reasoning is encrypted or stored. Open models send theirs as plain text."""
    if reasoning.get("encrypted_content"):
        return True
    return bool(reasoning.get("id")) and not reasoning.get("content")


def _is_reasoning(message: Message) -> bool:
    return bool(item_type(message.raw) == "reasoning")


def _is_follower(message: Message) -> bool:
    return message.role == "assistant" and not _is_reasoning(message)


class ResponsesApi(SystemApartApi):
    name = "responses"
    suffixes = ("/responses",)
    dialect = ResponsesDialect()
    messages_key = "input"
    system_key = "instructions"
    privacy_fields = (*CHAT_API.privacy_fields, "storage_routing")

    def messages(self, body: Body) -> Any:
        if isinstance(body.get("input"), str):
            body = {**body, "input": [self.dialect.new("user", body["input"])]}
        return super().messages(body)

    def bypass(self, body: Body) -> Bypass | None:
        if body.get("previous_response_id") or body.get("conversation"):
            return "server_history"
        if any(item_type(item) in _ON_SERVER for item in objects_in(body.get("input"))):
            return "server_history"
        return None

    def in_json_mode(self, body: Body) -> bool:
        match body.get("text"):
            case {"format": {"type": "json_object"}}:
                return True
        return False

    def can_verify(self, body: Body) -> bool:
        return not body.get("background")

    def tool_definitions(self, body: Body) -> Iterable[Mapping[str, Any]]:
        listings = blocks(body.get("input"), "mcp_list_tools", "additional_tools")
        for holder in (body, *listings):
            for tool in objects_in(holder.get("tools")):
                yield tool
                yield from objects_in(tool.get("tools"))  # those of a namespace

    def thinking_off(self, body: Body) -> Body:
        return CHAT_API.thinking_off(body)

    def read_response(self, response: Body, reply: ObservedReply) -> None:
        if isinstance(response.get("id"), str):
            reply.id = response["id"]
        reply.complete = response.get("status") == "completed"
        reply.failed |= bool(response.get("error"))
        if usage := response.get("usage"):
            reply.usage = _usage(usage)
        reply.output = list(response.get("output") or ())
        for item in reply.output:
            if item.get("type") == "message":
                reply.refused |= any(part.get("type") == "refusal" for part in item["content"])
                reply.pieces.append(read_content(item["content"])[0])
            elif item.get("type") not in ("reasoning", *NO_TOOL_USE):
                reply.calls_tools = True

    def read_event(self, event: Body, reply: ObservedReply) -> None:
        # The last event repeats the whole response, so the deltas need no reading.
        if event.get("type") in _FINAL_EVENTS:
            reply.ended = True
            self.read_response(event["response"], reply)
        elif event.get("type") == "error":
            reply.failed = True
        elif not reply.id and isinstance(event.get("response"), dict):
            reply.id = event["response"].get("id")

    def holds_token(self, event: Body) -> bool:
        return str(event.get("type")).endswith(".delta") and bool(event.get("delta"))


def _usage(usage: Body) -> Usage:
    details = usage.get("input_tokens_details")
    return Usage(
        prompt=count(usage, "input_tokens"),
        completion=count(usage, "output_tokens"),
        cached=count(details, "cached_tokens"),
        cost=named_cost(usage),
        cache_write=count(details, "cache_write_tokens"),
        cache_write_long=count(details, "cache_write_tokens_details", "ttl_12h_tokens"),
    )


RESPONSES_API = ResponsesApi()
