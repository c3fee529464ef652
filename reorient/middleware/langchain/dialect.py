"""LangChain's messages, and the request that the pipeline is given for them."""

from collections.abc import Mapping
from typing import Any, Literal

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    ChatMessage,
    FunctionMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)
from msgspec import structs

from reorient.dialects import Body
from reorient.dialects.anthropic import with_tool_results
from reorient.dialects.bypass import Bypass
from reorient.dialects.chat import ChatApi
from reorient.dialects.chat_messages import ChatDialect
from reorient.dialects.content import objects_in, write_content
from reorient.dialects.conversation import Message, ToolCall
from reorient.dialects.responses import NO_TOOL_USE, item_call
from reorient.dialects.tools import server_call
from reorient.errors import UnreadableError

_ROLES = (
    (HumanMessage, "user"),
    (AIMessage, "assistant"),
    (SystemMessage, "system"),
    (ToolMessage | FunctionMessage, "tool"),
)
# These repeat what `tool_calls` says.
_CLIENT_CALL_TYPES = ("tool_call", "invalid_tool_call", "function_call", "custom_tool_call")


class LangChainDialect(ChatDialect):
    """Only Claude's thinking is `signed` here. OpenAI ignores reasoning that no longer fits."""

    def read(self, raw: Any, position: int) -> Message:
        if not isinstance(raw, BaseMessage):
            raise UnreadableError(f"message {position} is not a LangChain message")
        message = with_tool_results(super().read(_as_chat_message(raw), position))
        if not isinstance(raw, AIMessage):
            return structs.replace(message, raw=raw)
        blocks = [*objects_in(raw.content), *objects_in(raw.additional_kwargs.get("tool_outputs"))]
        calls = (*message.calls, *filter(None, map(_server_side_call, blocks)))
        from_gemini = str(raw.response_metadata.get("model_provider")).startswith("google")
        return structs.replace(message, raw=raw, calls=calls, signed=message.signed and not from_gemini)

    def is_media(self, block: Mapping[str, Any]) -> bool:
        block = _unwrapped(block)
        unseen = block.get("type") in ("reasoning_content", *_CLIENT_CALL_TYPES, *NO_TOOL_USE)
        return not unseen and not _server_side_call(block) and super().is_media(block)

    def signature(self, block: Mapping[str, Any]) -> str | None:
        match _unwrapped(block):
            case {"type": "reasoning", "extras": {"signature": str(signature)}}:
                return signature
            case {"reasoning_content": {"signature": signature} | {"redacted_content": signature}}:
                return str(signature or "")
            case other:
                return super().signature(other)

    def signatures(self, raw: Any) -> list[str]:
        return super().signatures(_as_chat_message(raw) if isinstance(raw, BaseMessage) else raw)

    def write(self, message: Message) -> Any:
        return message.raw.model_copy(update={"content": write_content(message.parts)})

    def without_reasoning(self, raw: Any) -> Any | None:
        rest = super().without_reasoning(_as_chat_message(raw))
        if rest is None:
            return None
        extras = {key: value for key, value in raw.additional_kwargs.items() if key in rest}
        return raw.model_copy(update={"content": rest["content"] or "", "additional_kwargs": extras})

    def new(self, role: Literal["user", "assistant"], text: str) -> Any:
        return HumanMessage(text) if role == "user" else AIMessage(text)


def _as_chat_message(raw: BaseMessage) -> dict[str, Any]:
    named = raw.role if isinstance(raw, ChatMessage) else None
    role = next((role for kind, role in _ROLES if isinstance(raw, kind)), named)
    fields = {**raw.additional_kwargs, "role": role, "content": raw.content}
    if raw.name and role != "assistant":
        # An agent stamps its own name on its replies, which makes it no second speaker.
        fields["name"] = raw.name
    if isinstance(raw, AIMessage) and (raw.tool_calls or raw.invalid_tool_calls):
        fields["tool_calls"] = [*raw.tool_calls, *raw.invalid_tool_calls]
    return fields


def _unwrapped(block: Mapping[str, Any]) -> Mapping[str, Any]:
    """The provider's own block, where LangChain has no standard one for it."""
    inner = block.get("value") if block.get("type") == "non_standard" else None
    return inner if isinstance(inner, Mapping) else block


def _server_side_call(block: Mapping[str, Any]) -> ToolCall | None:
    block = _unwrapped(block)
    kind = str(block.get("type"))
    if kind == "server_tool_call":
        return server_call(block.get("id"), block.get("name"))
    if kind == "mcp_approval_request" or (kind.endswith("_call") and kind not in _CLIENT_CALL_TYPES):
        return item_call(block)
    return None


class LangChainApi(ChatApi):
    """A body that exists only here."""

    name = "langchain"
    dialect = LangChainDialect()

    def bypass(self, body: Body) -> Bypass | None:
        return "server_history" if body["server_history"] else None

    def can_verify(self, body: Body) -> bool:
        # Tokens that the user has seen cannot be taken back.
        return not body["streamed"]

    def side_request(self, body: Body, prompt: str, model: str | None) -> Body:
        return {"model": model or body["model"], "prompt": prompt, "options": body["side_options"]}


LANGCHAIN_API = LangChainApi()
