"""Answers each line of JSON on stdin by calling the Python package."""

import json
import sys
from collections.abc import Iterator

import pr_tracker

tracker = pr_tracker.Tracker()

for line in sys.stdin:
    request = json.loads(line)
    operation = getattr(tracker, request["name"], None) or getattr(pr_tracker, request["name"])
    payload = [] if request["payload"] is None else [request["payload"]]
    try:
        result = operation(*payload, **request["arguments"])
        outcome = {"ok": list(result) if isinstance(result, Iterator) else result}
    except pr_tracker.PrTrackerError as error:
        outcome = {"error": {"code": error.code, "message": str(error)}}
        if isinstance(error, pr_tracker.RateLimitedError):
            outcome["error"]["retry_at"] = error.retry_at
    print(json.dumps(outcome), flush=True)
