"""Waiting in asyncio. A task sleeps in the event loop, and borrows one of a few threads for each step."""

import asyncio
import functools
import os
import time
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from . import types
from ._errors import LedgerError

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
