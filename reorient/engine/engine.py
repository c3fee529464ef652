"""The one engine behind every way in, and the one place that fails open."""

import copy
import logging
from collections.abc import Awaitable, Callable, Collection, Generator
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

from reorient.constraints import Rule
from reorient.detectors import BUILT_IN
from reorient.dialects.bypass import Bypass
from reorient.dialects.chat_messages import CHAT
from reorient.dialects.conversation import Conversation, Dialect
from reorient.dialects.turns import read
from reorient.dialects.writing import write
from reorient.engine import plugins
from reorient.engine.concluding import as_they_came, conclude, unchanged_decision
from reorient.engine.decision import Decision, TurnReport
from reorient.engine.drivers import arun, run
from reorient.engine.fold import Fold
from reorient.engine.folding import Folding
from reorient.engine.handoff import write_brief
from reorient.engine.plans import Scope
from reorient.engine.time_limit import TimeLimitError, is_too_long
from reorient.engine.verify import restate_broken_rules
from reorient.errors import SettingsError, UnreadableError, UnsafePromptError
from reorient.judge import Judge, load_judge
from reorient.judge.forced import ForcedJudge
from reorient.ledger.safety import has_several_speakers
from reorient.prices import DEFAULT_CACHE_RULES, CacheRules
from reorient.settings import Policy
from reorient.strategies import SideCall

logger = logging.getLogger("reorient.engine")

_HEAVY_MESSAGES = 80
_HEAVY_TOKENS = 16_000

Deciding = Generator[Any, Any, Decision]
"""Yields side calls, as a `Flow` does. With `asks_caller`, a `Question` may come first."""


class Engine:
    """Decides what to send upstream. Once built, it does no I/O and is safe across threads."""

    def __init__(
        self, policy: Policy | None = None, *, judge: Judge | None = None, force: bool = False
    ) -> None:
        """`judge` replaces the one that the policy names. `force` is for measuring what a mistake costs."""
        self.policy = policy or Policy()
        plugins.find_plan(self.policy.strategy)
        self._check_signal_names()
        if judge is None:
            judge, learned = load_judge(self.policy.judge, semantic=self.policy.semantic)
            self.policy = self.policy.with_default_thresholds(learned)
        self.judge = ForcedJudge(judge) if force else judge
        self._folding = Folding(self.policy, self.judge)

    def read(self, messages: Any, dialect: Dialect = CHAT, read_only: Collection[str] = ()) -> Conversation:
        """`read_only` names the tools that the request itself marks as such."""
        if isinstance(messages, Conversation):
            return messages
        return read(messages, dialect, self.policy.pinned_messages, read_only)

    def prepare(
        self,
        messages: Any,
        *,
        dialect: Dialect = CHAT,
        strategy: str | None = None,
        cache: CacheRules = DEFAULT_CACHE_RULES,
        call: Callable[[SideCall], str | None] | None = None,
    ) -> Decision:
        return run(self.flow(messages, dialect=dialect, strategy=strategy, cache=cache), call or _no_model)

    async def aprepare(
        self,
        messages: Any,
        *,
        dialect: Dialect = CHAT,
        strategy: str | None = None,
        cache: CacheRules = DEFAULT_CACHE_RULES,
        call: Callable[[SideCall], Awaitable[str | None]] | None = None,
    ) -> Decision:
        if isinstance(messages, list | tuple) and len(messages) <= _HEAVY_MESSAGES:
            # `flow` meets the same fault again, and reports it.
            with suppress(Exception):
                messages = self.read(messages, dialect)
        flow = self.flow(messages, dialect=dialect, strategy=strategy, cache=cache)
        return await arun(flow, call or _no_async_model, in_thread=self.is_heavy(messages))

    def is_heavy(self, messages: Any) -> bool:
        """Whether deciding on these messages could hold up an event loop."""
        if self.policy.semantic or not isinstance(messages, Conversation):
            return True
        return len(messages.messages) > _HEAVY_MESSAGES or messages.tokens > _HEAVY_TOKENS

    def is_too_long(self, messages: Any) -> bool:
        """Whether the chat will pass through with the bypass `time_limit`. This reads no message."""
        messages = messages.messages if isinstance(messages, Conversation) else messages
        return isinstance(messages, list | tuple) and is_too_long(len(messages), self.policy.time_limit)

    def flow(
        self,
        messages: Any,
        *,
        dialect: Dialect = CHAT,
        strategy: str | None = None,
        cache: CacheRules = DEFAULT_CACHE_RULES,
        asks_caller: bool = False,
    ) -> Deciding:
        """The decision as a generator of side calls. Whatever goes wrong, the original request goes out.

        With `asks_caller`, the caller puts the new turns to `judge`, so that it can send others with them.
        """
        name = strategy or self.policy.strategy
        if name == "off":
            turns = len(messages.turns) if isinstance(messages, Conversation) else 0
            return Decision(as_they_came(messages), reason="The strategy is off.", turn=turns)
        try:
            if self.is_too_long(messages):
                raise TimeLimitError
            return (yield from self._decide(self.read(messages, dialect), dialect, name, cache, asks_caller))
        except Exception as error:
            bypass, reason = _explain(error)
            if self.policy.strict and bypass in ("error", "invalid_result"):
                raise
            return Decision(as_they_came(messages), reason=reason, bypass=bypass)

    def can_verify(self, messages: Any, *, dialect: Dialect = CHAT) -> bool:
        """Whether a rule that can be checked is in force, so that the reply is worth holding back."""
        # `flow` meets the same fault, and reports it.
        with suppress(Exception):
            conversation = self.read(messages, dialect)
            if not (
                self.is_too_long(conversation) or _obstacle(conversation) or conversation.turns[-1].used_tools
            ):
                return bool(self._rules_in_force(conversation))
        return False

    def second_try(
        self, messages: Any, decision: Decision, reply: str, *, dialect: Dialect = CHAT
    ) -> list[Any] | None:
        """The messages for one more ask, if the reply breaks a rule that can be checked."""
        try:
            conversation = self.read(messages, dialect)
            if decision.bypass or _obstacle(conversation):
                return None
            rules = self._rules_in_force(conversation)
            sent = self.read(decision.messages, dialect)
            prompt = restate_broken_rules(rules, sent, reply)
            return write(prompt, sent.messages, dialect) if prompt else None
        except Exception as error:
            _explain(error)
            if self.policy.strict:
                raise
            return None

    def brief(self, messages: Any, *, dialect: Dialect = CHAT) -> str:
        """The present request as one text that a fresh chat can start from."""
        conversation = self.read(messages, dialect)
        if not conversation.turns:
            return ""
        fold = self._folding.from_start(conversation, "auto", DEFAULT_CACHE_RULES).advance(
            len(conversation.turns)
        )
        return write_brief(conversation, fold.entries, self.policy)

    def replay(
        self, messages: Any, *, dialect: Dialect = CHAT, cache: CacheRules = DEFAULT_CACHE_RULES
    ) -> list[TurnReport]:
        """What was, or would have been, decided at each user turn. It makes no side calls."""
        conversation, reports = self.read(messages, dialect), []
        folder = self._folding.from_start(conversation, self.policy.strategy, cache)
        for number, turn in enumerate(conversation.turns):
            fold = folder.advance(number + 1)
            decision = self._replay_turn(conversation.until(number), fold, dialect)
            answered = any(message.role == "assistant" for message in turn.after)
            kind = self.judge.reply_kind(turn.reply) if answered else None
            decided = {each.name: getattr(decision, each.name) for each in fields(Decision)}
            reports.append(TurnReport(**decided, relation=fold.entries[-1].relation, reply_kind=kind))
        return reports

    def _replay_turn(self, conversation: Conversation, fold: Fold, dialect: Dialect) -> Decision:
        if self.policy.strategy == "off":
            return unchanged_decision(conversation, fold, "The strategy is off.")
        try:
            if self.is_too_long(conversation):
                raise TimeLimitError
            return _obstacle(conversation) or run(
                conclude(conversation, fold, dialect, self.policy), _no_model
            )
        except (UnsafePromptError, TimeLimitError) as error:
            bypass, reason = _explain(error)
            return unchanged_decision(conversation, fold, reason, bypass)

    def _decide(
        self, conversation: Conversation, dialect: Dialect, name: str, cache: CacheRules, asks_caller: bool
    ) -> Deciding:
        if obstacle := _obstacle(conversation):
            return obstacle
        plan = plugins.find_plan(name)
        if not plugins.own_detectors() and not (plan and plan.scope is Scope.EVERYTHING):
            fold = yield from self._folding.fold(conversation, name, cache, asks_caller=asks_caller)
            return (yield from conclude(conversation, fold, dialect, self.policy))
        # Code that is not ours gets a copy, so that it cannot alter the caller's objects.
        originals = as_they_came(conversation)
        copies = copy.deepcopy(originals)
        read_only = {
            call.name for message in conversation.messages for call in message.calls if call.read_only
        }
        conversation = self.read(copies, dialect, read_only)
        fold = yield from self._folding.fold(conversation, name, cache)
        decision = yield from conclude(conversation, fold, dialect, self.policy)
        if copies != originals:
            raise UnsafePromptError("The prompt is unsafe: a plug-in altered the client's messages.")
        return decision if decision.changed else replace(decision, messages=originals)

    def _rules_in_force(self, conversation: Conversation) -> tuple[Rule, ...]:
        folding = self._folding.fold(conversation, self.policy.strategy, DEFAULT_CACHE_RULES)
        return run(folding, lambda _: []).entries[-1].rules

    def _check_signal_names(self) -> None:
        known, limits = [*BUILT_IN, *plugins.own_detectors()], self.policy.thresholds
        for name in (*self.policy.on_signals, *limits.restart_on, *limits.restate_on, *limits.forbid_on):
            if name not in known:
                raise SettingsError(f"Unknown signal {name!r}: choose among {', '.join(known)}.")


def _explain(error: Exception) -> tuple[Bypass, str]:
    if isinstance(error, UnreadableError):
        return "unreadable", f"The messages cannot be read: {error}."
    if isinstance(error, TimeLimitError):
        return "time_limit", "The chat is too long to judge within the time limit."
    ours = isinstance(error, UnsafePromptError | SettingsError)
    # Any other error's message may quote the chat.
    reason = str(error) if ours else f"The engine failed with {type(error).__name__}."
    logger.warning("The original request goes out. %s", reason)
    logger.debug("The fault in full:", exc_info=error)
    return "invalid_result" if isinstance(error, UnsafePromptError) else "error", reason


def _obstacle(conversation: Conversation) -> Decision | None:
    """The decision for a conversation that we leave alone whatever it says."""
    turns = conversation.turns
    bypass: Bypass | None = None
    if not turns:
        reason = "There is no user turn."
    elif has_several_speakers(turns):
        reason, bypass = "Several people are speaking.", "several_speakers"
    elif not turns[-1].used_tools and any(message.role == "assistant" for message in turns[-1].after):
        reason = "The assistant's reply has already begun."
    else:
        return None
    return Decision(as_they_came(conversation), reason=reason, bypass=bypass, turn=len(turns))


def _no_model(call: SideCall) -> None:
    return None


async def _no_async_model(call: SideCall) -> None:
    return None
