"""One request, from the client to the upstream and back. Plain ASGI: a router would double its cost."""

import asyncio
import time
from collections.abc import Awaitable

from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from reorient.dialects import Api, api_for
from reorient.dialects.refusal import Refusal, error_response
from reorient.engine import strategy_names
from reorient.middleware.caller import STRATEGY_HEADER, Caller, is_signed
from reorient.middleware.exchange import Exchange
from reorient.middleware.fail_open import FailOpen
from reorient.middleware.proxy import forwarding, incoming, request_log
from reorient.middleware.proxy.body_budget import RETRY_SOON, HeldBody
from reorient.middleware.proxy.heavy_queue import Ticket
from reorient.middleware.proxy.path_owner import owner_of
from reorient.middleware.proxy.state import ProxyState
from reorient.middleware.proxy.upstream import FAILURES, HttpTransport, Sessions, chunks
from reorient.middleware.transport import UpstreamRequest, UpstreamResponse

EXCHANGE_KEY = "reorient.exchange"
"""Where an app around the proxy finds a chat request's `Exchange` in the ASGI scope.

An app that will read the messages there sets the key to None first.
"""


def _next_stage() -> Awaitable[None]:
    """Let the loop go round. Requests that came together then take each stage together, while its code is in
    the processor's cache, and open streams are served in between."""
    return asyncio.sleep(0)


class ProxiedRequest:
    """It finishes under the settings with which it began, whatever is reloaded meanwhile."""

    def __init__(
        self, state: ProxyState, sessions: Sessions, scope: Scope, receive: Receive, respond: Send
    ) -> None:
        self._pipeline, self._route, self._timeout = state.pipeline, state.route, state.timeout
        self._state, self._sessions = state, sessions
        self._scope, self._receive, self._respond = scope, receive, respond
        self._started = time.perf_counter()
        self._header_pairs = incoming.headers_of(scope)
        self._headers = dict(self._header_pairs)
        self._path = incoming.raw_path_of(scope)
        self._api = api_for(scope["method"], self._path)
        self._body = incoming.IncomingBody(receive, self._headers, self._pipeline.settings.max_body_bytes)
        self._held = HeldBody(state.body_budget)
        self._exchange: Exchange | None = None
        self._status: int | None = None

    async def run(self) -> None:
        error: str | None = "interrupted"
        try:
            with self._held:
                await self._forward()
            error = None
            await _next_stage()
        except ClientDisconnect:
            error = "client_left"
        except FAILURES:
            # Returning with the response unfinished makes the server cut the connection, as it must.
            error = "stream_broken"
        except Refusal as refusal:
            error = refusal.code
            await self._refuse(refusal)
        except asyncio.CancelledError:
            if self._status is None:
                await self._refuse(Refusal(503, "interrupted", "the proxy is shutting down", RETRY_SOON))
            raise
        finally:
            self._record(error)

    async def _forward(self) -> None:
        self._state.guard.check_caller(self._headers)
        transport = self._transport()
        # No local variable may hold the body, or it would stay in memory until the reply ends.
        if self._api:
            self._exchange = self._new_exchange(self._api, transport.url, await self._body.read(self._held))
            sending = self._send_chat(self._exchange, transport)
        else:
            sending = transport.send(UpstreamRequest({}, await self._body.read(self._held)))
        with incoming.WhileConnected(self._receive):
            response = await sending
            try:
                self._release_body()
                await self._relay(response)
            finally:
                # With its body unread, this closes the connection, which tells the upstream to stop.
                response.native.release()

    def _transport(self) -> HttpTransport:
        query = self._scope["query_string"].decode(errors="replace")
        url = self._route.url(self._path, query, self._headers)
        # A signature may cover the headers too.
        observed = self._api is not None and not is_signed(self._headers)
        headers = forwarding.request_headers(self._header_pairs, observed=observed)
        headers = self._state.guard.with_upstream_key(headers, self._headers)
        method, proxy = self._scope["method"], self._route.proxy
        return HttpTransport(self._sessions, method, url, headers, self._timeout, proxy, self._on_sent)

    def _new_exchange(self, api: Api, url: str, content: bytes) -> Exchange:
        caller = Caller.from_headers(self._headers, url)
        if caller.strategy and self._pipeline.settings.enabled and caller.strategy not in strategy_names():
            known = ", ".join(strategy_names())
            raise Refusal(400, "unknown_strategy", f"{STRATEGY_HEADER} must be one of: {known}")
        return Exchange(
            api, caller, content, keeps_text=EXCHANGE_KEY in self._scope, may_wait_for_others=True
        )

    async def _send_chat(self, exchange: Exchange, transport: HttpTransport) -> UpstreamResponse:
        async def send(request: UpstreamRequest) -> UpstreamResponse:
            ticket.release()
            if exchange.identity:
                self._state.monitor.begin(exchange.identity)
            await _next_stage()
            return await transport.send(request)

        self._scope[EXCHANGE_KEY] = exchange
        await _next_stage()
        with Ticket(self._state.heavy_queues.for_body(len(exchange.content or b""))) as ticket:
            return await self._pipeline.asend(exchange, send, ticket.run)

    def _on_sent(self, request: UpstreamRequest) -> None:
        # The pipeline keeps the original while it may yet discard the response and send again.
        if not request.read_whole_on:
            self._release_body()

    def _release_body(self) -> None:
        """Take the body off the budget, unless the exchange still holds it."""
        if not (self._exchange and self._exchange.content):
            self._held.release()

    async def _refuse(self, refusal: Refusal) -> None:
        self._status = refusal.status_code
        response = error_response(refusal, self._api or owner_of(self._path, self._headers))
        response.headers.update(dict(self._our_headers()))
        await self._respond(
            {"type": "http.response.start", "status": response.status_code, "headers": response.raw_headers}
        )
        await self._respond({"type": "http.response.body", "body": response.body, "more_body": True})
        if refusal.code == "overloaded":
            await self._body.discard()
        await self._respond({"type": "http.response.body"})

    async def _relay(self, response: UpstreamResponse) -> None:
        respond, exchange = self._respond, self._exchange
        self._status = response.status
        headers = forwarding.response_headers(
            response.status, response.native.raw_headers, self._our_headers()
        )
        await respond({"type": "http.response.start", "status": response.status, "headers": headers})
        if response.content is None:
            async for chunk in chunks(response.native):
                await respond({"type": "http.response.body", "body": chunk, "more_body": True})
                if exchange:
                    self._pipeline.observe(exchange, chunk)
        await respond({"type": "http.response.body", "body": response.content or b""})

    def _our_headers(self) -> incoming.Headers:
        return self._exchange.headers() if self._exchange else []

    def _record(self, error: str | None) -> None:
        event, status = None, self._status or request_log.CLIENT_LEFT
        if self._exchange:
            self._exchange.status = status
            if event := self._pipeline.record(self._exchange, error):
                with FailOpen(self._pipeline.settings.strict):
                    self._state.monitor.observe(event, self._headers.get("traceparent"))
        elif self._api and error:
            # A chat that ended before its body was read has no event.
            self._state.monitor.metrics.errors.labels(error).inc()
        if self._pipeline.settings.log_requests:
            seconds = time.perf_counter() - self._started
            request_log.write(self._scope["method"], self._path, status, seconds, error, event)
