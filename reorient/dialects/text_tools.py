"""Tool calls and results that are written as text, by agents and front ends that use no tool API."""

import re

from reorient.dialects.conversation import ToolCall

_NAME = r"(?P<name>[\w.-]{1,64})"
_CALLS = [
    (hint, re.compile(pattern, re.MULTILINE))
    for hint, pattern in (
        # ReAct.
        ("Action", rf"^\W{{0,4}}Action(?: \d+)?\W{{0,3}}:\W{{0,4}}{_NAME}(?:[(\[]|\W{{1,8}}Action[ _]Input)"),
        # Chat front ends, and the XML that models are taught.
        (
            "<details",
            r'<details\b(?=[^>]{0,200}type="(?:tool_calls|code_interpreter)")'
            rf'(?:[^>]{{0,400}}? name="{_NAME}")?',
        ),
        (
            "<",
            rf"""<(?:\w+:)?(?:invoke|tool(?:_use|_call)?|function(?:_call)?)(?:=| name=["']){_NAME}""",
        ),
        ("<", r"<(?:tool_call|tool_use|tool_code|function_call)>(?!\s*\{\s*\"name\")|<\|python_tag\|>"),
        # A tag with the tool's own name, around tags for its arguments.
        ("</", r"^<(?P<name>(?!function_calls)[a-z]{2,30}(?:_[a-z]{2,30}){1,4})>\s{0,20}<[a-z_]{1,40}>"),
        ("TOOL_CALL", r"\[TOOL_CALLS?\](?!\s*\[?\{\s*\"name\")"),
        ("```tool", r"```tool(?:_code|_call|_use)?\s"),
        # JSON, bare or within one of the marks above.
        ('"name"', rf'"name"\s*:\s*"{_NAME}"\s*,\s*"(?:arguments|parameters|args|input)"\s*:'),
        ('"action', rf'"action"\s*:\s*"(?!Final Answer){_NAME}"\s*,\s*"action_input"\s*:'),
        (
            '"tool',
            rf'"tool(?:_name)?"\s*:\s*"{_NAME}"\s*,\s*"(?:arguments|parameters|args|input|tool_input)"\s*:',
        ),
    )
]
_RESULT = re.compile(
    r"\s{0,8}(?:<(?:tool|function)_(?:results?|response|output)\b|\[TOOL_RESULTS?\]|```tool_output)"
)
_LIKELY_RESULT = re.compile(
    r"\s{0,8}(?:[\[{]|\W{0,3}"
    r"(?:observation|result|output|(?:tool|function)[ _](?:result|response|output))\b[^\n:]{0,60}[:>])",
    re.IGNORECASE,
)


def calls_in_text(reply: str) -> list[ToolCall]:
    """Where the form does not show the tool's name, it is empty."""
    return [
        ToolCall("", found.groupdict().get("name") or "")
        for hint, pattern in _CALLS
        # One character is searched for many times faster than several.
        if hint[0] in reply and hint in reply
        for found in pattern.finditer(reply)
    ]


def is_result_in_text(text: str, reply: str) -> bool:
    """Whether a user-role message holds the result of a call in the reply before it."""
    return bool(_RESULT.match(text) or (_LIKELY_RESULT.match(text) and calls_in_text(reply)))
