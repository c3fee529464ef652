"""Puts the proxy together: forwarding in front, our own routes behind it, and their shared lifetime."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter, FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match
from starlette.types import Receive, Scope, Send

from reorient.dashboard import admin_router
from reorient.dialects.refusal import Refusal, error_response
from reorient.middleware.pipeline import Pipeline
from reorient.middleware.proxy import incoming, reloading
from reorient.middleware.proxy.proxied_request import ProxiedRequest
from reorient.middleware.proxy.reloading import SettingsSource
from reorient.middleware.proxy.routes import own_router
from reorient.middleware.proxy.state import ProxyState
from reorient.middleware.proxy.upstream import Sessions, open_sessions
from reorient.middleware.proxy.websocket_relay import WebSocketRelay
from reorient.prices import load_list_prices
from reorient.settings import Settings

_OWN_PATHS = ("/healthz", "/metrics", "/reorient")


class Proxy:
    """An ASGI app. Where it is mounted in another app, that must enter `running()`."""

    def __init__(
        self, settings: Settings, routers: Sequence[APIRouter], source: SettingsSource | None
    ) -> None:
        self.state = ProxyState(settings)
        self.guard, self.monitor = self.state.guard, self.state.monitor
        self._source = source
        self._sessions: Sessions | None = None
        self._added_routes = [route for router in routers for route in router.routes]
        self._app = FastAPI(openapi_url=None, lifespan=lambda _: self.running())
        self._app.add_exception_handler(HTTPException, _refuse)
        for router in (*routers, own_router(self.state), admin_router(self.monitor, self.guard)):
            self._app.include_router(router)

    @property
    def settings(self) -> Settings:
        return self.state.pipeline.settings

    @property
    def stale(self) -> bool:
        """Whether the settings file is broken, and the settings from before are in force."""
        return self.state.stale

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif self._is_own(scope):
            await self._serve_own(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketRelay(self.state, scope, receive, send).run()
        elif self._sessions is None:
            raise RuntimeError("the proxy is not running: serve it with its lifespan, or enter running()")
        else:
            await ProxiedRequest(self.state, self._sessions, scope, receive, send).run()

    def _is_own(self, scope: Scope) -> bool:
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        if path.startswith("/v1/"):
            return False
        if path in _OWN_PATHS or path.startswith("/reorient/"):
            return True
        return any(route.matches(scope)[0] != Match.NONE for route in self._added_routes)

    async def _serve_own(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            await self._app(scope, receive, send)
            return
        body = incoming.IncomingBody(receive, dict(incoming.headers_of(scope)), self.settings.max_body_bytes)
        try:
            body.check_size()
        except Refusal as refusal:
            await error_response(refusal)(scope, receive, send)
            return
        with contextlib.suppress(ClientDisconnect):
            await self._app(scope, body.receive, send)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            if self.monitor.recorder:
                # Without cached bytecode this takes 70 MB for a moment, and would pause every open stream.
                load_list_prices()
            async with (
                self._following_settings(),
                open_sessions(self.settings.upstream_idle_timeout) as self._sessions,
            ):
                yield
        finally:
            await asyncio.to_thread(self.close)

    def close(self) -> None:
        """Write the events that are waiting, and let go of the store and Redis."""
        self.state.close()

    @contextlib.asynccontextmanager
    async def _following_settings(self) -> AsyncIterator[None]:
        async def follow(source: SettingsSource) -> None:
            while True:
                await asyncio.sleep(reloading.POLL_SECONDS)
                await self._reload(source, thread)

        if self._source is None:
            yield
            return
        # A thread of its own, so that the kill switch waits behind no other work.
        with ThreadPoolExecutor(1, "reorient-settings") as thread:
            # The settings may have changed while this process was starting.
            await self._reload(self._source, thread)
            follower = asyncio.create_task(follow(self._source))
            try:
                yield
            finally:
                follower.cancel()

    async def _reload(self, source: SettingsSource, thread: ThreadPoolExecutor) -> None:
        loop, state = asyncio.get_running_loop(), self.state
        reload = await loop.run_in_executor(thread, source.poll, self.settings)
        if reload is None:
            return
        state.stale = reload.stale
        if reload.settings != self.settings:
            try:
                caches = state.pipeline.caches
                state.apply(await loop.run_in_executor(thread, Pipeline, reload.settings, None, caches))
                self.monitor.count_reload(True)
            except Exception as error:  # noqa: BLE001 - the next reload may be the kill switch
                reloading.log_failure(error)
                state.stale = True
        if state.stale:
            self.monitor.count_reload(False)


async def _refuse(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return error_response(error)


def create_app(
    settings: Settings, *, routers: Sequence[APIRouter] = (), source: SettingsSource | None = None
) -> Proxy:
    """Build the proxy as an ASGI app.

    Args:
        settings: They must name an upstream.
        routers: Routes of your own, which are served instead of being passed through.
        source: Where changed settings come from while the app runs.

    Returns:
        An app for any ASGI server that runs the lifespan protocol.

    Example:
        >>> app = create_app(Settings(upstream="https://api.openai.com/v1", record=False))
    """
    return Proxy(settings, routers, source)
