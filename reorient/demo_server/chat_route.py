"""The page's one route: it sends a chat through the proxy, and streams what the page is to show.

The response is one JSON object a line. Each holds the fields that have changed:

- `reply`: the reply so far, as HTML; `thinking`: the model is reasoning, and has no text yet;
- `report`: what the proxy did and the prompt that was answered, as HTML;
- in the last line, either `failure`, or `text` for the history and perhaps a `warning`.
"""

import asyncio
import json
from pathlib import Path
from typing import Any

import aiohttp
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from reorient.demo_server.markdown import render_markdown
from reorient.demo_server.reply_reader import ReplyReader
from reorient.dialects.refusal import Refusal, error_response
from reorient.engine import Engine
from reorient.harness.endpoint import Endpoint
from reorient.middleware.exchange import Exchange
from reorient.middleware.proxy.app import Proxy
from reorient.middleware.proxy.proxied_request import EXCHANGE_KEY
from reorient.pages import render
from reorient.pages.explanations import explain
from reorient.settings import Policy

_PROXIED_PATH = "/v1/chat/completions"
# The browser's other headers, such as its cookies for this host, are none of the upstream's business.
_KEPT_HEADERS = (b"host", b"content-length", b"x-reorient-strategy", b"x-reorient-conversation")
_RESPONSE_HEADERS = [(b"content-type", b"application/x-ndjson"), (b"x-content-type-options", b"nosniff")]
# Each update renders the whole reply, so there is not one for every token.
_SECONDS_BETWEEN_UPDATES = 0.08
_SECONDS_TO_CLOSE = 1
_HEALTH_TIMEOUT = aiohttp.ClientTimeout(total=2)
# A shorter key is a placeholder such as "none", and may be a word of the message.
_SHORTEST_SECRET = 12


class ChatRoute:
    """An ASGI app. It adds the endpoint's key, which the browser never sees."""

    def __init__(self, proxy: Proxy, endpoint: Endpoint, *, local: bool) -> None:
        self._proxy, self._endpoint, self._local = proxy, endpoint, local
        # The engine's own, since a file from `reorient learn` brings its thresholds.
        self._policy = Engine(proxy.settings.policy).policy
        headers = {**endpoint.headers(), "accept-encoding": "identity"}
        self._added_headers = [(name.encode(), value.encode()) for name, value in headers.items()]
        self._key = headers.get("authorization", "").removeprefix("Bearer ")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            # This route spends the user's key, so no other site's page may reach it.
            self._proxy.guard.operator(Request(scope))
        except Refusal as refusal:
            await error_response(refusal)(scope, receive, send)
            return

        proxied, page = self._proxied_scope(scope), _PageUpdates(send, self._policy)
        reader = ReplyReader(self._proxy.settings.upstream_timeout)
        await send({"type": "http.response.start", "status": 200, "headers": _RESPONSE_HEADERS})
        async with asyncio.TaskGroup() as tasks:
            request = tasks.create_task(self._proxy(proxied, receive, reader.take))
            while not (request.done() or reader.has_last_event):
                await page.show_progress(reader, proxied[EXCHANGE_KEY])
                await asyncio.wait([request], timeout=_SECONDS_BETWEEN_UPDATES)
            # The end of our response cancels the request, which would be recorded as one that was left.
            await asyncio.wait([request], timeout=_SECONDS_TO_CLOSE)
            reader.finish()
            await page.show_progress(reader, proxied[EXCHANGE_KEY])
            await page.end(await self._outcome(reader))

    def _proxied_scope(self, scope: Scope) -> Scope:
        kept = [(name, value) for name, value in scope["headers"] if name in _KEPT_HEADERS]
        return {
            **scope,
            "path": _PROXIED_PATH,
            "raw_path": _PROXIED_PATH.encode(),
            "headers": [*kept, *self._added_headers],
            EXCHANGE_KEY: None,
        }

    async def _outcome(self, reader: ReplyReader) -> dict[str, Any]:
        failure = reader.failure()
        if failure is None:
            return {"text": reader.text, "warning": reader.warning()}
        if self._local and not await _is_running(self._endpoint):
            failure = (
                f"The local model {self._endpoint.model} has stopped running. "
                f"Start `reorient demo` again. ({failure})"
            )
        if len(self._key) >= _SHORTEST_SECRET:
            failure = failure.replace(self._key, "[your key]")
        return {"failure": failure}


class _PageUpdates:
    def __init__(self, send: Send, policy: Policy) -> None:
        self._send, self._policy = send, policy
        self._text = ""
        self._thinking = False
        self._has_report = False

    async def show_progress(self, reader: ReplyReader, exchange: Exchange | None) -> None:
        changes: dict[str, Any] = {}
        # Until the status has come, `verify` or a refusal may still replace the prompt.
        if exchange and reader.status and not self._has_report:
            changes["report"] = _render_report(exchange, self._policy)
            self._has_report = True
        if reader.text != self._text:
            self._text = reader.text
            changes["reply"] = render_markdown(self._text)
        if reader.is_thinking != self._thinking:
            changes["thinking"] = self._thinking = reader.is_thinking
        if changes:
            await self._send_line(changes, more=True)

    async def end(self, outcome: dict[str, Any]) -> None:
        await self._send_line(outcome, more=False)

    async def _send_line(self, fields: dict[str, Any], *, more: bool) -> None:
        line = json.dumps(fields).encode() + b"\n"
        await self._send({"type": "http.response.body", "body": line, "more_body": more})


def _render_report(exchange: Exchange, policy: Policy) -> str:
    return render(
        Path(__file__).with_name("report.html"),
        is_plain=exchange.caller.strategy == "off",
        decision=exchange.decision,
        asked_again=exchange.asked_again,
        is_second_try=exchange.asked_again and exchange.sent_messages != exchange.decision.messages,
        messages=exchange.sent_messages if exchange.chat else [],
        explain=explain,
        limits=_limits(policy),
    )


def _limits(policy: Policy) -> dict[str, str]:
    """For each of the judge's probabilities, what the policy does with it."""
    thresholds = policy.thresholds
    limits = {"done": f"From {thresholds.done:.1%} on, the request is not restated."}
    if policy.strategy != "auto":
        return limits
    for probability, action, least in (
        ("restart", "consolidate", thresholds.consolidate),
        ("open", "quote", thresholds.quote),
        ("restate", "recap", thresholds.recap),
    ):
        if least <= 1:
            limits[probability] = f"{action} needs {least:.1%} or more."
    return limits


async def _is_running(local_model: Endpoint) -> bool:
    try:
        async with aiohttp.request("GET", f"{local_model.url}/models", timeout=_HEALTH_TIMEOUT):
            return True
    except TimeoutError:
        return True
    except aiohttp.ClientError:
        return False
