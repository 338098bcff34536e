"""Prints the cursor of each change in the stream."""

import sys

from pr_tracker import Tracker

follow = "--follow" in sys.argv
options = {"follow": follow, "after": "now" if follow else None}


async def read():
    async for event in Tracker().events_async(**options):
        print(event["cursor"], flush=follow)


if "--async" in sys.argv:
    import asyncio

    asyncio.run(read())
else:
    for event in Tracker().events(**options):
        print(event["cursor"], flush=follow)
