"""The pipeline yields each thing that it must wait for. These two drivers do the waiting, sync and async."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Generator
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any, TypeVar

from reorient.engine import arun, run
from reorient.middleware.transport import AsyncTransport, Transport, UpstreamRequest, UpstreamResponse

Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class HeavyWork:
    """Computing that would hold up an event loop."""

    run: Callable[[], Any]


@dataclass(frozen=True, slots=True)
class BlockingCall:
    """A wait for Redis, or short work that must never be turned away."""

    run: Callable[[], Any]


Step = UpstreamRequest | HeavyWork | BlockingCall | asyncio.Future[Any]
Steps = Generator[Step, Any, Result]
"""Is sent each step's result. That of an optional request which fails or times out is None."""

Offload = Callable[[Callable[[], Any]], Awaitable[Any]]
"""Runs heavy work off the event loop. It may raise `OverloadedError`, and the request then passes through."""


class OverloadedError(Exception):
    """There is no room for more heavy work."""


def compute(work: Callable[[], Result], *, heavy: bool) -> Steps[Result]:
    if not heavy:
        return work()
    result: Result = yield HeavyWork(work)
    return result


def run_steps(steps: Steps[Result], transport: Transport) -> Result:
    def perform(step: Step) -> Any:
        assert not isinstance(step, asyncio.Future)
        if not isinstance(step, UpstreamRequest):
            return step.run()
        if not step.is_optional:
            return transport(step)
        with suppress(Exception):
            return transport(step) if step.timeout is None else _within_timeout(transport, step)
        return None

    return run(steps, perform)


def run_without_waiting(steps: Steps[None]) -> None:
    """For steps that only write to caches. The writes to Redis are left to a thread."""
    calls = [step for step in steps if isinstance(step, BlockingCall)]
    if calls:
        threading.Thread(target=lambda: [call.run() for call in calls], name="reorient-redis").start()


async def arun_steps(steps: Steps[Result], transport: AsyncTransport, offload: Offload) -> Result:
    async def perform(step: Step) -> Any:
        if isinstance(step, asyncio.Future):
            return await step
        if isinstance(step, HeavyWork):
            return await offload(step.run)
        if isinstance(step, BlockingCall):
            return await asyncio.to_thread(step.run)
        if not step.is_optional:
            return await transport(step)
        with suppress(Exception):
            async with asyncio.timeout(step.timeout):
                return await transport(step)
        return None

    return await arun(steps, perform)


def _within_timeout(transport: Transport, request: UpstreamRequest) -> UpstreamResponse | None:
    """An HTTP client's own timeout limits only each silence, and this limits the whole call."""
    future: Future[UpstreamResponse | None] = Future()

    def work() -> None:
        response = None
        with suppress(Exception):
            response = transport(request)
        future.set_result(response)

    # A blocking call cannot be cancelled, only left behind; as a daemon it cannot hold up an exit.
    threading.Thread(target=copy_context().run, args=(work,), name="reorient-side-call", daemon=True).start()
    return future.result(request.timeout)
