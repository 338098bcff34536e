"""Waiting in asyncio. A task sleeps in the event loop, and borrows one of a few threads for each step."""

import asyncio
import contextlib
import functools
import os
import threading
import time
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from . import _native, types
from ._errors import LedgerError, PrTrackerError
from ._wire import decode

# How often a follower looks at the ledger file, and how often it reads one that has not changed.
_POLL = 0.05
_QUIET_LOOK = 5
# A ledger that was only locked is tried again this often.
_RETRIES = 10


@functools.cache
def _pool() -> ThreadPoolExecutor:
    """Not the loop's executor, which the caller's own work may have filled."""
    return ThreadPoolExecutor(4, "pr-tracker")


os.register_at_fork(after_in_child=_pool.cache_clear)


async def wait(
    handle: _native.Handle, name: str, arguments: str, payload: str, give_back: Callable[[Any], None]
) -> Any:
    """Runs the wait with that name. `give_back` gets a result that came too late for a cancelled task."""
    waiting, cancel = _native.Wait(), threading.Event()
    step = _pool().submit(waiting.begin, handle, name, arguments, payload, cancel.is_set)

    def abandon() -> None:
        # If any of this fails, a claim lapses by itself.
        with contextlib.suppress(PrTrackerError, TypeError):
            outcome = step.result()
            waiting.cancel()
            if outcome is not None and (result := decode(outcome)):
                give_back(result)

    try:
        while (outcome := await asyncio.shield(asyncio.wrap_future(step))) is None:
            await asyncio.sleep(_native.WAIT_PERIOD)
            while not waiting.is_due():
                await asyncio.sleep(_native.WAIT_PERIOD)
            step = _pool().submit(waiting.step)
    except asyncio.CancelledError:
        cancel.set()
        await asyncio.shield(asyncio.wrap_future(_pool().submit(abandon)))
        raise
    except GeneratorExit:
        # The task was dropped with its loop. The pool refuses work once the interpreter exits.
        cancel.set()
        with contextlib.suppress(RuntimeError):
            _pool().submit(abandon)
        raise
    return decode(outcome)


def _stamp(path: str | None) -> object:
    try:
        file = os.stat(path or "")
    except OSError:
        return None
    return file.st_ino, file.st_size, file.st_mtime_ns


async def events(
    read_page: Callable[[str | None], Any], after: str | None, follow: bool
) -> AsyncGenerator[types.StreamEvent, None]:
    ledger, failures = None, 0
    while True:
        stamp, began_at = _stamp(ledger), time.monotonic()
        try:
            page = await asyncio.wrap_future(_pool().submit(read_page, after))
        except LedgerError:
            failures += 1
            if not follow or ledger is None or failures > _RETRIES:
                raise
            await asyncio.sleep(1)
            continue
        after, ledger, failures = page["after"], page["ledger"], 0
        for event in page["events"]:
            yield event
        if page["events"]:
            continue
        if not follow:
            return
        # A busy ledger must not keep a thread busy.
        await asyncio.sleep(min(time.monotonic() - began_at, 1))
        while _stamp(ledger) == stamp and time.monotonic() - began_at < _QUIET_LOOK:
            await asyncio.sleep(_POLL)
