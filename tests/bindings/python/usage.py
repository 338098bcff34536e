"""Checked by mypy, and never run: the types accept what works, and refuse what does not."""

from pathlib import Path
from typing import assert_type

from pr_tracker import Tracker, diff_events, group_stacks, types

tracker = Tracker(state_dir=Path("state"), settings={"notify": {"wake": False}})
detail = tracker.show("acme/web#7")
assert_type(diff_events(detail, detail)[0]["kind"], types.EventKind)
assert_type(group_stacks(tracker.list()["prs"])[0]["depth"], int)
assert_type(tracker.hook({}), types.HookReply | None)

tracker.acknowledge(tracker.wait({}))  # type: ignore[arg-type]
tracker.hook({}, mode="later")  # type: ignore[arg-type]
detail["branch"]  # type: ignore[typeddict-item]

for event in tracker.events(kinds=["checks_failed", "feedback"]):
    if event["kind"] == "checks_failed":
        assert_type(event["data"]["checks"][0]["causes"], list[str])
        event["data"]["author"]  # type: ignore[typeddict-item]
    elif event["kind"] == "unknown":
        assert_type(event["data"]["name"], str)
    is_misspelt = event["kind"] == "check_failed"  # type: ignore[comparison-overlap]
    is_misspelt = event["change"] == "withdrew"  # type: ignore[comparison-overlap]
tracker.events(kinds="check_failed")  # type: ignore[arg-type]

payload: types.HookPayload = {"session_id": "s1", "hook_event_name": "Stop"}
tracker.hook(payload)
payload = {"sessionId": "s1"}  # type: ignore[typeddict-item, typeddict-unknown-key]
