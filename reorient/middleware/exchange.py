"""All that is known of one chat request and its response. The pipeline fills it in as it goes."""

from collections.abc import Container
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from reorient.dialects import Api, Body, codec
from reorient.dialects.conversation import Conversation
from reorient.engine import Decision
from reorient.experiments import Assignment, Identity
from reorient.middleware.caller import CONVERSATION_HEADER, Caller
from reorient.middleware.meter import Meter
from reorient.middleware.transport import Purpose, UpstreamRequest
from reorient.prices import DEFAULT_CACHE_RULES, CacheRules
from reorient.settings import Policy

_UNDECIDED = Decision(None)
_LARGE_BYTES = 256 * 1024


class Origin(NamedTuple):
    """The prompt that a reply's signed reasoning answered."""

    received: str
    """A digest of it as the client sent it."""
    sent: str
    """A digest of it as the provider got it."""
    edited: bool


@dataclass(slots=True, repr=False, eq=False)
class Exchange:
    api: Api
    caller: Caller
    content: bytes | None = None
    """The request's bytes. A way in that has none gives `body`."""
    body: Body = field(default_factory=dict)
    keeps_text: bool = True
    """The way in reads the messages afterwards. Otherwise a large request is released early."""
    may_wait_for_others: bool = False
    """It may be judged together with other requests. All such must be served by one event loop."""

    model: str = ""
    messages: Any = None
    """As the caller sent them."""
    chat: Conversation | None = None
    """None where the messages cannot be read, or are too many."""
    opening: Conversation | None = None
    """The first messages of a chat that has too many to read."""
    cache_rules: CacheRules = DEFAULT_CACHE_RULES
    differs_on_server: bool = False
    """The request goes on from a stored response whose prompt we had edited."""
    identity: Identity | None = None
    assignment: Assignment | None = None

    decision: Decision = _UNDECIDED
    """In shadow mode, what would have been done."""
    shadow: bool = False
    answered_messages: Any = None
    """The prompt that the caller's reply answers, where that is not the caller's own."""
    asked_again: bool = False
    recovered: bool = False
    """The upstream refused signed reasoning over an edit of ours, and got the request again without it."""
    origin: Origin | None = None
    """Set where the text is released before the reply's signatures have come."""

    status: int = 0
    meter: Meter = field(default_factory=Meter)
    remembered: bool = False
    recorded: bool = False

    @property
    def is_large(self) -> bool:
        """Whether reading the body would hold up other streams, and keeping it would cost memory."""
        return self.content is not None and len(self.content) > _LARGE_BYTES

    @property
    def action(self) -> str:
        """What really shaped the prompt."""
        return "none" if self.shadow else self.decision.action

    @property
    def sent_messages(self) -> Any:
        return self.answered_messages or self.messages

    @property
    def conversation(self) -> str:
        return self.identity.conversation if self.identity else ""

    @property
    def variant(self) -> str | None:
        return self.assignment.variant if self.assignment else None

    def strategy_under(self, policy: Policy) -> str:
        return self.caller.strategy or policy.strategy

    def request_with(
        self, messages: list[Any], purpose: Purpose, read_whole_on: Container[int]
    ) -> UpstreamRequest:
        """The caller's request with other messages."""
        body = self.api.with_messages(self.body, messages)
        # Encoded now, so that a failure to encode still leaves the original to send.
        content = b"" if self.content is None else codec.dumps(body)
        return UpstreamRequest(body, content, purpose, read_whole_on)

    def release_text(self) -> None:
        self.content, self.body = b"", {}
        self.messages = self.chat = self.opening = self.answered_messages = None
        self.decision = replace(self.decision, messages=None)

    def is_settled_by_us(self, purpose: Purpose) -> bool:
        """Whether a proxy of ours further on must leave this request alone."""
        if purpose is not Purpose.ORIGINAL:
            return True
        # Such a proxy would not know the variant, or the strategy that the caller named.
        return self.caller.handled or self.assignment is not None or self.caller.strategy is not None

    def headers(self) -> list[tuple[str, str]]:
        """What the response tells the caller."""
        headers = [
            ("x-reorient-action", self.action),
            ("x-reorient-signals", ",".join([signal.name for signal in self.decision.signals])),
            (CONVERSATION_HEADER, self.conversation),
        ]
        if self.assignment:
            headers.append(("x-reorient-variant", self.assignment.variant))
        if self.shadow:
            headers.append(("x-reorient-shadow", self.decision.action))
        if self.asked_again:
            headers.append(("x-reorient-verify", "asked_again"))
        if self.recovered:
            headers.append(("x-reorient-recovered", "dropped_reasoning"))
        return headers
