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
