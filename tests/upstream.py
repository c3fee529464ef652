"""A mock upstream on a real socket, and a way to serve an ASGI app beside it. Each runs in a thread."""

import asyncio
import contextlib
import json
import socket
import threading
import time
from dataclasses import dataclass

import uvicorn
from aiohttp import web

USAGE = {"prompt_tokens": 30, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 8}}


@dataclass
class Seen:
    """A request as it arrived. `path` is as sent, with its query."""

    method: str
    path: str
    headers: object
    body: bytes
    cancelled: bool = False
    """The other end hung up while the handler was still running."""

    @property
    def json(self):
        return json.loads(self.body)


def completion(text="Fine.", finish_reason="stop", **message):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": text, **message},
        "finish_reason": finish_reason,
    }
    return _envelope("chat.completion", choices=[choice], usage=USAGE)


def events(text="Fine."):
    """A stream that says `text`, an event a word."""
    words = text.split(" ")
    deltas = [{"role": "assistant", "content": words[0]}, *({"content": f" {word}"} for word in words[1:])]
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": "stop"})
    chunks = [_envelope("chat.completion.chunk", choices=[choice]) for choice in choices]
    chunks.append(_envelope("chat.completion.chunk", choices=[], usage=USAGE))
    return [*(f"data: {json.dumps(chunk)}\n\n".encode() for chunk in chunks), b"data: [DONE]\n\n"]


def _envelope(kind, **fields):
    return {"id": "chatcmpl-mock", "object": kind, "created": 1, "model": "mock", **fields}


async def open_stream(request, **headers):
    response = web.StreamResponse(headers={"content-type": "text/event-stream", **headers})
    await response.prepare(request)
    return response


async def stream(request, chunks, **headers):
    response = await open_stream(request, **headers)
    for chunk in chunks:
        await response.write(chunk)
        await asyncio.sleep(0)
    await response.write_eof()
    return response


async def say(request, seen, text="Fine."):
    """Answer a chat request, streamed if it asks for that."""
    if b'"stream":true' in seen.body.replace(b" ", b""):
        return await stream(request, events(text))
    return web.json_response(completion(text))


class Upstream:
    """`with Upstream() as up:` serves `up.url`. Set `up.handler` to an `async fn(request, seen)`."""

    def __init__(self, handler=say):
        self.handler = handler
        self.requests = []

    def __enter__(self):
        listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
        self.origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.url = f"{self.origin}/v1"
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._call(self._start(listener))
        return self

    def __exit__(self, *_):
        self._call(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def connections(self):
        return sum(connection.transport is not None for connection in self._runner.server.connections)

    def _call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(60)

    async def _start(self, listener):
        server = web.Server(self._handle, handler_cancellation=True, auto_decompress=False, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.SockSite(self._runner, listener, backlog=2048).start()

    async def _handle(self, request):
        seen = Seen(request.method, request.raw_path, request.headers, await request.content.read())
        handler = self.handler  # a test may set the next one as soon as it sees this request
        self.requests.append(seen)
        try:
            return await handler(request, seen)
        except (asyncio.CancelledError, ConnectionError):
            seen.cancelled = True
            raise


@contextlib.contextmanager
def serving(app):
    """Serve `app` on loopback and yield its origin, such as http://127.0.0.1:41234."""
    listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
    config = uvicorn.Config(app, log_config=None, access_log=False, server_header=False, date_header=False)
    config.timeout_graceful_shutdown = 5
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        wait_until(lambda: server.started or not thread.is_alive())
        assert server.started, "the app did not start"
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join(60)
        listener.close()


def wait_until(condition, timeout=60):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return value
