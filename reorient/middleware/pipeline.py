"""The whole path of a chat request, the same for every way in: read, identify, decide, send, observe, record.

A way in makes an `Exchange` and gives it to `send` or `asend`, with a transport that makes the requests. It
shows `observe` a response that is still on its way, and ends with `record`. The logic is written once, as
generators that yield whatever must be waited for; `steps` drives them.
"""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from reorient.dialects import Body, codec
from reorient.dialects.bypass import Bypass
from reorient.dialects.conversation import CHARS_PER_TOKEN, Conversation
from reorient.dialects.responses import RESPONSES_API
from reorient.engine import Decision, Engine, SideCall, advance
from reorient.errors import UnreadableError
from reorient.experiments import Event, Recorder, assign, identify
from reorient.judge import Question
from reorient.middleware.caches import Caches
from reorient.middleware.event import event_of, price_of_edit
from reorient.middleware.exchange import Exchange
from reorient.middleware.fail_open import FailOpen
from reorient.middleware.judge_queue import JudgeQueue
from reorient.middleware.observer import Observer
from reorient.middleware.recovery import may_need_recovery, origin_of, recovery_request, remember_signatures
from reorient.middleware.response_history import recall_history, remember_response, with_history
from reorient.middleware.side_calls import answer_side_call
from reorient.middleware.steps import (
    BlockingCall,
    Offload,
    OverloadedError,
    Steps,
    arun_steps,
    compute,
    run_steps,
    run_without_waiting,
)
from reorient.middleware.transport import (
    REFUSALS,
    AsyncTransport,
    Purpose,
    Transport,
    UpstreamRequest,
    UpstreamResponse,
)
from reorient.middleware.verifying import can_verify, verified
from reorient.prices import request_cache_rules
from reorient.settings import Settings

# Of a chat that is too long to judge, these give its conversation's id.
_MESSAGES_ALWAYS_READ = 2000
_REASONS: dict[Bypass | None, str] = {
    "unreadable": "The request cannot be read.",
    "already_handled": "A wrapper has handled the request already.",
    "server_history": "The history is kept on the server.",
    "signed_request": "The request is signed, and cannot be changed.",
    "time_limit": "The chat is too long to judge within the time limit.",
    "overloaded": "Too many large requests were waiting to be judged.",
    "error": "There was a fault in reorient.",
}


class Pipeline:
    """Serves requests under one set of settings. Thread-safe; a reload makes a new one."""

    def __init__(
        self, settings: Settings, recorder: Recorder | None = None, caches: Caches | None = None
    ) -> None:
        self.settings = settings
        self.recorder = recorder
        self.caches = caches or Caches(settings.redis)
        self.engine = Engine(settings.policy)
        variants = settings.experiment.policies(settings.policy) if settings.experiment else {}
        self._variant_engines = {name: Engine(policy) for name, policy in variants.items()}
        self._engines = (self.engine, *self._variant_engines.values())
        self._judge_queues = {engine: JudgeQueue(engine.judge) for engine in self._engines}

    def send(self, exchange: Exchange, transport: Transport) -> UpstreamResponse:
        """The response that the caller gets, once its status is known. The transport's errors rise."""
        return run_steps(self._path(exchange), transport)

    async def asend(
        self, exchange: Exchange, transport: AsyncTransport, offload: Offload
    ) -> UpstreamResponse:
        return await arun_steps(self._path(exchange), transport, offload)

    def _path(self, exchange: Exchange) -> Steps[UpstreamResponse]:
        edited, verifies = yield from self._prepare(exchange)
        response = yield from self._send(exchange, edited, verifies)
        if verifies and not exchange.decision.bypass:
            with FailOpen(self.settings.strict), suppress(OverloadedError):
                response = yield from verified(exchange, self._engine_for(exchange), response)
        yield from self._start_observing(exchange, response)
        return response

    def _prepare(self, exchange: Exchange) -> Steps[tuple[UpstreamRequest | None, bool]]:
        """The edited request, if any, and whether to verify the reply. After a fault there is neither."""
        edited, verifies = None, False
        exchange.shadow = self.settings.shadow
        with FailOpen(self.settings.strict) as guard:
            try:
                bypass = yield from self._read(exchange)
                self._identify(exchange)
                exchange.decision = yield from self._decide(exchange, bypass)
                if self._wants_verifying(exchange):
                    verifies = yield from can_verify(exchange, self._engine_for(exchange))
                if exchange.action != "none" or self._restores_history(exchange):
                    edited = yield from _edited_request(exchange)
            except UnreadableError:
                exchange.decision = _unchanged(exchange, "unreadable")
            except OverloadedError:
                exchange.decision = _unchanged(exchange, "overloaded")
        if guard.failed:
            exchange.decision = _unchanged(exchange, "error")
        if exchange.identity is None:
            exchange.identity = identify(None, self.settings, header=exchange.caller.conversation)
        if self.recorder:
            self.recorder.begin(exchange.identity)
        exchange.meter.engine_seconds = exchange.meter.seconds()
        return edited, verifies and not exchange.decision.bypass

    # Read

    def _read(self, exchange: Exchange) -> Steps[Bypass | None]:
        """Fill in as much as can be read. Returns why the request cannot be judged, where it cannot."""
        api, heavy = exchange.api, exchange.is_large
        if exchange.content is not None:
            try:
                exchange.body = yield from compute(partial(codec.loads, exchange.content), heavy=heavy)
            except UnreadableError:
                return "unreadable"
        exchange.model = api.model(exchange.caller.endpoint, exchange.body)
        if self._keeps_history(exchange):
            history = yield from recall_history(exchange.body, exchange.caller, self.caches.responses)
            if history:
                exchange.body = with_history(exchange.body, history)
                exchange.differs_on_server = history.differs_on_server
        return (yield from compute(partial(self._read_messages, exchange), heavy=heavy))

    def _read_messages(self, exchange: Exchange) -> Bypass | None:
        api, body = exchange.api, exchange.body
        exchange.messages = api.messages(body)
        if self._is_too_long_to_read(exchange.messages):
            exchange.opening = self.engine.read(exchange.messages[:_MESSAGES_ALWAYS_READ], api.dialect)
            exchange.meter.prompt_tokens = len(exchange.content or b"") // CHARS_PER_TOKEN
            return "time_limit"
        bypass = "signed_request" if exchange.caller.is_signed else api.bypass(body)
        try:
            exchange.chat = _read_chat(self.engine, exchange)
        except UnreadableError:
            return bypass or "unreadable"
        exchange.meter.prompt_tokens = exchange.chat.tokens
        exchange.cache_rules = request_cache_rules(api, body, exchange.model)
        return bypass

    def _is_too_long_to_read(self, messages: object) -> bool:
        if not isinstance(messages, list) or len(messages) <= _MESSAGES_ALWAYS_READ:
            return False
        return all(engine.is_too_long(messages) for engine in self._engines)

    def _keeps_history(self, exchange: Exchange) -> bool:
        if not self.settings.remember_responses or exchange.api is not RESPONSES_API:
            return False
        # What a wrapper has handled is no longer the chat as the client knows it.
        return not (exchange.caller.handled or exchange.caller.is_signed)

    # Identify

    def _identify(self, exchange: Exchange) -> None:
        settings, caller = self.settings, exchange.caller
        exchange.identity = identify(
            exchange.chat or exchange.opening,
            settings,
            header=caller.conversation,
            body=exchange.body,
            metadata_key=settings.recording.conversation_key,
        )
        if caller.handled or caller.strategy or settings.shadow or not settings.enabled:
            return
        # Also where this turn cannot be judged: the conversation stays in its variant.
        exchange.assignment = assign(settings.experiment, exchange.identity)

    def _engine_for(self, exchange: Exchange) -> Engine:
        return self._variant_engines[exchange.assignment.variant] if exchange.assignment else self.engine

    # Decide

    def _decide(self, exchange: Exchange, bypass: Bypass | None) -> Steps[Decision]:
        engine, caller, dialect = self._engine_for(exchange), exchange.caller, exchange.api.dialect
        if caller.handled:
            return _unchanged(exchange, "already_handled")
        if not self.settings.enabled:
            return _unchanged(exchange, None, "The kill switch is on.")
        if bypass:
            return _unchanged(exchange, bypass)
        if exchange.strategy_under(engine.policy) == "off":
            return _unchanged(exchange, None, "The strategy is off.")

        heavy = engine.is_heavy(exchange.chat)
        if engine is not self.engine:
            # A variant may read the same messages differently, as with `pinned_messages`.
            exchange.chat = yield from compute(partial(_read_chat, engine, exchange), heavy=heavy)
        flow = engine.flow(
            exchange.chat,
            dialect=dialect,
            strategy=caller.strategy,
            cache=exchange.cache_rules,
            asks_caller=exchange.may_wait_for_others and not heavy,
        )
        _, step = yield from compute(partial(advance, flow.send, None), heavy=heavy)
        if isinstance(step, Question):
            _, step = advance(flow.send, (yield self._judge_queues[engine].ask(step)))
        while isinstance(step, SideCall):
            text = None
            if not exchange.shadow:
                text = yield from answer_side_call(step, exchange, self.caches.side_calls)
            _, step = yield from compute(partial(advance, flow.send, text), heavy=heavy)

        decision: Decision = step
        if decision.changed and self._loses_json_mode(exchange, decision):
            reason = "JSON mode needs the word JSON, which the change would drop."
            return _unchanged(exchange, "invalid_result", reason)
        return decision

    def _loses_json_mode(self, exchange: Exchange, decision: Decision) -> bool:
        # Many servers do not ask for the word, and their callers never write it.
        if not (exchange.api.in_json_mode(exchange.body) and exchange.chat and _says_json(exchange.chat)):
            return False
        return not _says_json(self.engine.read(decision.messages, exchange.api.dialect))

    def _restores_history(self, exchange: Exchange) -> bool:
        """Whether to send the client's own history in full, since the stored one may lack replies."""
        may_act = self.settings.enabled and not exchange.shadow and not exchange.decision.bypass
        return may_act and exchange.differs_on_server

    def _wants_verifying(self, exchange: Exchange) -> bool:
        policy = self._engine_for(exchange).policy
        if not policy.verify or exchange.shadow or exchange.decision.bypass:
            return False
        return self.settings.enabled and exchange.strategy_under(policy) != "off"

    # Send

    def _send(
        self, exchange: Exchange, edited: UpstreamRequest | None, verifies: bool
    ) -> Steps[UpstreamResponse]:
        """Send the edited request, and the caller's own if there is none or it is refused."""
        may_recover = may_need_recovery(exchange)
        original = UpstreamRequest(exchange.body, exchange.content or b"")
        original.read_whole_on = REFUSALS if may_recover else ()
        request = edited or original
        if edited:
            exchange.answered_messages = exchange.decision.messages
        if verifies:
            request.read_whole_on = (200, *REFUSALS)
        elif not may_recover and self._may_release(exchange):
            yield from self._release(exchange)
            original.body = request.body = {}

        response = yield from self._send_and_recover(exchange, request, may_recover)
        if edited and response.status in REFUSALS:
            _fall_back(exchange)
            original.purpose = Purpose.FALLBACK
            response = yield from self._send_and_recover(exchange, original, may_recover)
        return response

    def _send_and_recover(
        self, exchange: Exchange, request: UpstreamRequest, may_recover: bool
    ) -> Steps[UpstreamResponse]:
        """If the upstream refuses reasoning over an edit of ours, the request is sent again without it."""
        response: UpstreamResponse = yield request
        again = None
        if may_recover:
            with FailOpen(self.settings.strict):
                policy = self._engine_for(exchange).policy
                again = yield from recovery_request(exchange, response, policy, self.caches.signatures)
        if again:
            again.read_whole_on = request.read_whole_on
            exchange.answered_messages, exchange.recovered = exchange.api.messages(again.body), True
            response = yield again
        return response

    def _may_release(self, exchange: Exchange) -> bool:
        """Whether to let go of a large request's text. A reply may take minutes."""
        wanted_later = exchange.keeps_text or self.settings.recording.capture_text
        return exchange.is_large and not wanted_later and not self._keeps_history(exchange)

    def _release(self, exchange: Exchange) -> Steps[None]:
        if exchange.chat and exchange.decision.changed:
            with FailOpen(self.settings.strict):
                exchange.meter.added_input = yield BlockingCall(partial(price_of_edit, exchange))
        exchange.release_text()

    # Observe

    def _start_observing(self, exchange: Exchange, response: UpstreamResponse) -> Steps[None]:
        meter = exchange.meter
        exchange.status = response.status
        if response.status >= 300:
            return
        with FailOpen(self.settings.strict):
            if response.reply:
                meter.reply = response.reply
            else:
                # The store ties a first turn to its conversation by the reply's text.
                is_first_turn = exchange.identity is not None and not exchange.identity.settled
                text = is_first_turn or self.settings.recording.capture_text
                meter.observer = Observer(exchange.api, response.content_type, response.encoding, text=text)
                meter.reply = meter.observer.reply
                if response.content is not None:
                    meter.observer.feed(response.content)
                    meter.observer.finish()
            if self._may_release(exchange):
                if may_need_recovery(exchange):
                    exchange.origin = yield BlockingCall(partial(origin_of, exchange))
                yield from self._release(exchange)
            yield from self._remember(exchange)

    def observe(self, exchange: Exchange, piece: bytes | Body) -> None:
        """Take a copy of the response's next bytes, or its next event where an SDK has parsed them."""
        meter = exchange.meter
        if meter.observer is None:
            return
        with FailOpen(self.settings.strict):
            meter.observer.feed(piece)
            if meter.observer.has_token:
                meter.mark_first_token()
            # At once, since the client's next request may come before this one is recorded.
            if meter.reply.ended and not exchange.remembered:
                run_without_waiting(self._remember(exchange))

    def _remember(self, exchange: Exchange) -> Steps[None]:
        """Keep what a later request may refer to: the reply's signatures, and its items."""
        reply = exchange.meter.reply
        if exchange.remembered or not (reply.signatures or reply.output):
            return
        exchange.remembered = True
        if reply.signatures:
            yield from remember_signatures(exchange, reply.signatures, self.caches.signatures)
        if reply.output and not reply.failed and self._keeps_history(exchange):
            differs = exchange.differs_on_server
            if exchange.answered_messages is not None:
                differs = exchange.answered_messages != exchange.messages
            body, cache = exchange.body, self.caches.responses
            yield from remember_response(body, reply, exchange.caller, cache, differs_on_server=differs)

    # Record

    def record(self, exchange: Exchange, error: str | None = None) -> Event | None:
        """End the exchange, at any stage. Only the first call counts.

        `error` is a fixed word, never an exception's text.
        """
        if exchange.recorded:
            return None
        exchange.recorded = True
        with FailOpen(self.settings.strict):
            if exchange.meter.observer:
                exchange.meter.observer.finish()
            run_without_waiting(self._remember(exchange))
        with FailOpen(self.settings.strict):
            event = event_of(exchange, error, capture_text=self.settings.recording.capture_text)
            if event and self.recorder:
                self.recorder.record(event)
            return event
        return None


def _unchanged(exchange: Exchange, bypass: Bypass | None, reason: str = "") -> Decision:
    turn = len(exchange.chat.turns) if exchange.chat else 0
    return Decision(exchange.messages, reason=reason or _REASONS.get(bypass, ""), bypass=bypass, turn=turn)


def _read_chat(engine: Engine, exchange: Exchange) -> Conversation:
    api = exchange.api
    return engine.read(exchange.messages, api.dialect, api.read_only_tools(exchange.body))


def _edited_request(exchange: Exchange) -> Steps[UpstreamRequest]:
    encode = partial(exchange.request_with, exchange.decision.messages, Purpose.EDITED, REFUSALS)
    return (yield from compute(encode, heavy=exchange.is_large))


def _fall_back(exchange: Exchange) -> None:
    refused = exchange.decision
    reason = f"The upstream refused the prompt made by {refused.action}, and got the original."
    exchange.decision = replace(
        _unchanged(exchange, "upstream_refused", reason),
        signals=refused.signals,
        turn=refused.turn,
        probabilities=refused.probabilities,
        request_turns=refused.request_turns,
    )
    exchange.answered_messages, exchange.recovered = None, False


def _says_json(chat: Conversation) -> bool:
    return any("json" in message.text.lower() for message in chat.messages)
