"""How each provider's prompt cache works, and what it charges."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Final, Literal

from reorient.dialects import Api, Body
from reorient.dialects.cache_marks import mark_on, marks_in
from reorient.dialects.content import objects_in


@dataclass(frozen=True, slots=True)
class CacheRules:
    """Prices are multiples of the price of an ordinary input token."""

    read: float = 0.1
    write: float = 1.0
    minimum: int = 1024
    """A prefix of fewer tokens is not cached."""
    automatic: bool = True
    """The whole prompt is cached unasked. Otherwise it is cached up to its last cache mark."""
    write_long: float = 2.0
    """A write that is kept for an hour or more."""
    unit: Literal["token", "block", "message"] = "token"
    """A cached prefix is found only if it ends where one of these ends."""

    @property
    def whole_messages(self) -> bool:
        return self.unit == "message"


DEFAULT_CACHE_RULES: Final = CacheRules()
NO_CACHE: Final = CacheRules(read=1.0, write=1.0, write_long=1.0)

_CLAUDE: Final = CacheRules(write=1.25, automatic=False, unit="block")
_NEWER_GPT: Final = CacheRules(write=1.25, unit="message")
# The first pattern that is found in the model's name holds.
_BY_MODEL: Final = (
    (r"claude-(fable|mythos)-5[-.][1-9]\b", replace(_CLAUDE, read=0.025, minimum=512)),
    (r"claude-(opus|sonnet)-5[-.]5", replace(_CLAUDE, read=0.05, minimum=512)),
    (r"claude-(fable|mythos|opus|haiku)-5", replace(_CLAUDE, minimum=512)),
    (r"claude-(haiku-4[-.]5|opus-4[-.][56])", replace(_CLAUDE, minimum=4096)),
    (r"claude-(opus-4[-.]7|3.*haiku)", replace(_CLAUDE, minimum=2048)),
    (r"claude", _CLAUDE),
    (r"gpt-6\.\d", replace(_NEWER_GPT, read=0.05)),
    (r"gpt-(5\.[6-9]|6)", _NEWER_GPT),
    (r"gpt-4o|\bo1\b|\bo3-mini", CacheRules(read=0.5)),
    (r"gpt-4\.1|\bo[34]\b", CacheRules(read=0.25)),
    (r"gemini-2", CacheRules(minimum=2048)),
    (r"gemini-4", CacheRules(read=0.05, minimum=4096)),
    (r"gemini", CacheRules(minimum=4096)),
    (r"amazon\.nova", CacheRules(read=0.25, automatic=False, unit="block")),
)
_BY_API: Final = {"anthropic": _CLAUDE, "converse": _CLAUDE, "gemini": CacheRules(minimum=4096)}


@lru_cache(maxsize=1024)
def cache_rules(api: str = "", model: str = "") -> CacheRules:
    """The rules for a model, or for an unknown one those that are usual on its API.

    >>> cache_rules("anthropic", "claude-haiku-4-5").minimum
    4096
    """
    for pattern, rules in _BY_MODEL:
        if re.search(pattern, model, re.IGNORECASE):
            return rules
    return _BY_API.get(api, DEFAULT_CACHE_RULES)


def request_cache_rules(api: Api, body: Body, model: str) -> CacheRules:
    """The rules by which the policy prices a request. They do not depend on where its marks are.

    Earlier decisions are worked out again at each turn, after the client has moved its marks. So a client
    that marks anything is taken to cache its whole prompt, and one that marks nothing to cache nothing.
    """
    rules = cache_rules(api.name, model)
    if rules.automatic:
        return rules
    # LangChain's messages are no mappings.
    holders = [*objects_in(body.get("tools")), *(api.messages(body) or ())]
    if mark_on(body) or any(map(marks_in, holders)):
        return replace(rules, automatic=True)
    return NO_CACHE
