"""One message of Chat Completions, with the blocks and keys that gateways add to it."""

from collections.abc import Mapping
from typing import Any, Final, Literal

from reorient.dialects.base_dialect import BaseDialect
from reorient.dialects.cache_marks import longer, mark_of, mark_on, with_mark, without_mark
from reorient.dialects.content import blocks, objects_in, read_content, write_content
from reorient.dialects.conversation import Message, Part, Role, ToolCall
from reorient.dialects.tools import server_call
from reorient.errors import UnreadableError

__all__ = ["CHAT", "ChatDialect", "read_content"]

_ROLES: Final[dict[str, Role]] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
CALL_TYPES: Final = ("tool_use", "server_tool_use", "mcp_tool_use")
_UNSEEN_TYPES: Final = (
    *CALL_TYPES,
    "thinking",
    "redacted_thinking",
    "reasoning",
    "fallback",
    "mcp_tool_listing",
)
_SIGNED_TYPES: Final = ("thinking", "redacted_thinking", "reasoning.text", "reasoning.encrypted")
# Where LiteLLM and OpenRouter pass on Claude's thinking.
_REASONING_KEYS: Final = ("thinking_blocks", "reasoning_details")
# OpenRouter's names for reasoning that outlives a change of the prompt. Gemini even requires its own.
_UNBOUND_FORMATS: Final = ("google", "openai", "azure", "xai")


class ChatDialect(BaseDialect):
    """OpenAI's Chat Completions."""

    def read(self, raw: Any, position: int) -> Message:
        if type(raw) is dict and len(raw) == 2:
            spelled, content = raw.get("role"), raw.get("content")
            if type(content) is str and type(spelled) is str and spelled in _ROLES:
                return Message(_ROLES[spelled], content, (Part(content),), raw, position)
        return self._read_in_full(raw, position)

    def _read_in_full(self, raw: Any, position: int) -> Message:
        fields = _fields(raw)
        spelled, name = fields.get("role"), fields.get("name")
        role = _ROLES.get(spelled) if isinstance(spelled, str) else None
        if role is None:
            raise UnreadableError(f"message {position} has no known role")
        name = name if isinstance(name, str) else None
        text, parts = read_content(fields.get("content"))
        if parts and (mark := mark_on(fields)):
            # LiteLLM takes a mark on the message for one on its last block.
            parts = (*parts[:-1], with_mark(parts[-1], longer(mark_of(parts[-1]), mark)))
        if role != "assistant":
            return Message(role, text, parts, raw, position, name=name)
        seen = [part for part in parts if part.text is not None or self.is_media(part.raw)]
        if fields.get("audio"):
            seen.append(Part(None, fields["audio"]))
        signed = bool(self.signatures(fields))
        return Message(role, text, tuple(seen), raw, position, _calls(fields), name, signed)

    def is_media(self, block: Mapping[str, Any]) -> bool:
        """Whether a reply's block, which is not text, is something that the user saw."""
        kind = str(block.get("type"))
        return kind not in _UNSEEN_TYPES and not kind.endswith("_tool_result")

    def signature(self, block: Mapping[str, Any]) -> str | None:
        """The signature of a reply's block, if that is reasoning and bound to the prompt before it."""
        kind = str(block.get("type"))
        if kind not in _SIGNED_TYPES or str(block.get("format")).startswith(_UNBOUND_FORMATS):
            return None
        return str(block.get("signature") or block.get("data") or "")

    def signatures(self, raw: Any) -> list[str]:
        fields = _fields(raw)
        return [found for key in ("content", *_REASONING_KEYS) for found in self._signatures(fields.get(key))]

    def _signatures(self, blocks: Any) -> list[str]:
        return list(filter(None, map(self.signature, objects_in(blocks))))

    def write(self, message: Message) -> Any:
        fields = _fields(message.raw)
        if mark := mark_on(fields):
            if len(message.parts) == 1 and message.parts[0].raw is None and mark_of(message.parts[0]) == mark:
                return {**fields, "content": message.text}
            fields = without_mark(fields)
        return {**fields, "content": write_content(message.parts)}

    def without_reasoning(self, raw: Any) -> Any | None:
        fields = _fields(raw)
        # Each key goes whole, since a run of reasoning must not be edited.
        signed_keys = [key for key in _REASONING_KEYS if self._signatures(fields.get(key))]
        rest = {key: value for key, value in fields.items() if key not in signed_keys}
        if isinstance(content := rest.get("content"), list | tuple):
            kept = [block for block in content if not self._signatures([block])]
            rest["content"] = kept or None
        holds_more = any(rest.get(key) for key in ("content", "tool_calls", "function_call", "audio"))
        return rest if holds_more else None

    def new(self, role: Literal["user", "assistant"], text: str) -> Any:
        return {"role": role, "content": text}


def _fields(raw: Any) -> Mapping[str, Any]:
    if isinstance(raw, (dict, Mapping)):
        return raw
    # The SDK lets callers append its own reply objects to the history.
    return {**getattr(raw, "__dict__", {}), **(getattr(raw, "model_extra", None) or {})}


def _calls(fields: Mapping[str, Any]) -> tuple[ToolCall, ...]:
    listed = fields.get("tool_calls") or ()
    if not isinstance(listed, list | tuple):
        raise UnreadableError("tool_calls must be a list")
    if legacy := fields.get("function_call"):
        listed = [*listed, {"id": "function_call", "function": legacy}]
    calls = [_listed_call(call) for call in listed]
    listed_ids = {call.id for call in calls}
    in_content = map(_block_call, blocks(fields.get("content"), *CALL_TYPES))
    return (*calls, *[call for call in in_content if call.id not in listed_ids])


def _listed_call(call: Any) -> ToolCall:
    call_id = str(_field(call, "id"))
    name = str(_field(_field(call, "function") or _field(call, "custom") or call, "name") or "")
    # LiteLLM lists the calls that Anthropic ran itself among the others.
    return server_call(call_id, name) if call_id.startswith("srvtoolu_") else ToolCall(call_id, name)


def _block_call(block: Mapping[str, Any]) -> ToolCall:
    if block["type"] == "server_tool_use":
        return server_call(block.get("id"), block.get("name"))
    return ToolCall(str(block.get("id")), str(block.get("name")))


def _field(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, Mapping) else getattr(value, key, None)


CHAT: Final = ChatDialect()
