"""Answers each line of JSON on stdin by calling the Python package."""

import json
import sys

import pr_tracker

tracker = pr_tracker.Tracker()

for line in sys.stdin:
    request = json.loads(line)
    operation = getattr(tracker, request["name"], None) or getattr(pr_tracker, request["name"])
    payload = [] if request["payload"] is None else [request["payload"]]
    try:
        outcome = {"ok": operation(*payload, **request["arguments"])}
    except pr_tracker.PrTrackerError as error:
        outcome = {"error": {"code": error.code, "message": str(error)}}
    print(json.dumps(outcome), flush=True)
