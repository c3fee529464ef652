"""Which tools only look something up: providers' own, and those that a request marks so."""

from collections.abc import Iterable, Mapping
from typing import Any, Final

from reorient.dialects.conversation import ToolCall

_PROVIDERS_LOOKUPS: Final = frozenset(
    """
    web_search web_fetch file_search tool_search tool_search_tool_regex tool_search_tool_bm25
    advisor clock video_metadata video_read x_search nova_grounding
    google_search_web google_search_image google_maps url_context
    """.split()
)


def server_call(call_id: Any, name: Any) -> ToolCall:
    """A call of one of the provider's own tools. A client's tool of the same name is not one."""
    return ToolCall(str(call_id), str(name), read_only=str(name).lower() in _PROVIDERS_LOOKUPS)


def marked_read_only(definitions: Iterable[Mapping[str, Any]]) -> frozenset[str]:
    """The names whose definitions all carry MCP's `readOnlyHint`. Two servers may share a name."""
    marked: set[str] = set()
    unmarked: set[str] = set()
    for definition in definitions:
        function = definition.get("function")
        fields = {**definition, **function} if isinstance(function, Mapping) else definition
        if isinstance(name := fields.get("name"), str):
            (marked if _has_hint(fields) else unmarked).add(name)
    return frozenset(marked - unmarked)


def _has_hint(fields: Mapping[str, Any]) -> bool:
    annotations = fields.get("annotations")
    hints = annotations if isinstance(annotations, Mapping) else fields
    return any(hints.get(key) is True for key in ("readOnlyHint", "read_only_hint", "read_only"))
