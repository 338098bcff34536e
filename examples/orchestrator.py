"""Starts an agent for each pull request that has work and nobody to do it, and reports what happens to all.

Usage: python orchestrator.py AGENT [ARGUMENT...]    The agent gets a prompt as its last argument.
"""

import asyncio
import os
import sys
import uuid
from pathlib import Path

from pr_tracker import NotFoundError, Tracker

CURSOR = Path("orchestrator.cursor")
tracker = Tracker()


async def hand_over(url: str) -> None:
    # The stream is history, so ask how the PR stands now.
    try:
        if (await asyncio.to_thread(tracker.why, url))["next_move"]["reason"] != "unattended":
            return
    except NotFoundError:
        return
    session = str(uuid.uuid4())
    await asyncio.to_thread(tracker.adopt, url, session=session)
    prompt = f"Run `pr-tracker show {url} --comments`, and deal with what it shows."
    await asyncio.create_subprocess_exec(*sys.argv[1:], prompt, env={**os.environ, "PR_TRACKER_SESSION_ID": session})


async def refresh() -> None:
    while True:
        await asyncio.to_thread(tracker.refresh)
        await asyncio.sleep(5)


async def follow() -> None:
    async for event in tracker.events_async(after=CURSOR.read_text() if CURSOR.exists() else None, follow=True):
        if event["change"] == "raised":
            if event["kind"] == "checks_failed":
                print(event["url"], "failed", *(check["name"] for check in event["data"]["checks"]), flush=True)
            elif event["kind"] == "next_move":
                print(event["url"], event["data"]["owner"], event["data"]["reason"], flush=True)
                if event["data"]["reason"] == "unattended":
                    await hand_over(event["url"])
        CURSOR.write_text(event["cursor"])


async def main() -> None:
    await asyncio.gather(refresh(), follow())


asyncio.run(main())
