"""Usage: idle_hook.py WARM_UP_CALLS CALLS <PAYLOAD. Prints a call's median time, and how much the process grew."""

import json
import os
import statistics
import sys
import time
from array import array
from pathlib import Path

from pr_tracker import Tracker

warm_up_calls, calls = map(int, sys.argv[1:])
payload = json.load(sys.stdin)
tracker = Tracker()
times = array("d", [1.0]) * calls


def resident_bytes_after(count: int) -> int:
    for call in range(count):
        started = time.perf_counter()
        tracker.hook(payload)
        times[call] = time.perf_counter() - started
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


before = resident_bytes_after(warm_up_calls)
grown = resident_bytes_after(calls) - before
tracker.hook({**payload, "tool_input": {"command": "gh pr create"}, "tool_response": "https://github.com/a/py/pull/1"})
records = any(pr["repo"] == "a/py" for pr in tracker.list()["prs"])
print(json.dumps({"median_seconds": statistics.median(times), "grown_bytes": grown, "records": records}))
