"""Drive a generator that holds logic and yields its I/O, so that sync and async share the logic."""

import asyncio
from collections.abc import Awaitable, Callable, Generator
from typing import Any, TypeVar

Ask = TypeVar("Ask")
Answer = TypeVar("Answer")
Result = TypeVar("Result")


def run(flow: Generator[Ask, Answer, Result], handler: Callable[[Ask], Answer]) -> Result:
    """An error in the handler is thrown into the generator, which may catch it."""
    done, value = advance(flow.send, None)
    try:
        while not done:
            try:
                resume: tuple[Callable[[Any], Ask], Any] = flow.send, handler(value)
            except Exception as error:  # noqa: BLE001
                resume = flow.throw, error
            done, value = advance(*resume)
    finally:
        flow.close()
    result: Result = value
    return result


async def arun(
    flow: Generator[Ask, Answer, Result],
    handler: Callable[[Ask], Awaitable[Answer]],
    *,
    in_thread: bool = False,
) -> Result:
    """As `run`. With `in_thread`, the generator's own work is kept off the event loop."""
    resume: tuple[Callable[[Any], Ask], Any] = flow.send, None
    try:
        while True:
            done, value = await asyncio.to_thread(advance, *resume) if in_thread else advance(*resume)
            if done:
                result: Result = value
                return result
            # The last answer may hold a whole request, and the next wait may take minutes.
            del resume
            try:
                resume = flow.send, await handler(value)
            except Exception as error:  # noqa: BLE001
                resume = flow.throw, error
    finally:
        # A cancelled task may leave the generator running in its thread.
        if not in_thread:
            flow.close()


def advance(resume: Callable[[Any], Any], value: Any) -> tuple[bool, Any]:
    """One step: whether the generator has ended, with its result, or else what it asks."""
    try:
        return False, resume(value)
    except StopIteration as stop:
        return True, stop.value
