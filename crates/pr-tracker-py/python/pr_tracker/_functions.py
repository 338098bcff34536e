"""The functions that touch no file, socket or clock."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from . import _native, types
from ._wire import decode, encode, well_formed


def _call(name: str, /, **arguments: object) -> Any:
    return decode(_native.call_function(name, encode(arguments)))


def classify(
    command: str | Sequence[str],
    output: str = "",
    *,
    failed: bool = False,
    shell: Literal["posix", "powershell"] = "posix",
) -> list[types.Effect]:
    """What a script, or a program with its arguments, did to pull requests, given what it printed."""
    script = well_formed(command) if isinstance(command, str) else command
    return _call("classify", command=script, output=well_formed(output), failed=failed, shell=shell)


def extract_urls(text: str) -> list[str]:
    """The canonical URL of every PR that `text` links to, once each, in order."""
    return _call("extract_urls", text=well_formed(text))


def diff_events(before: Mapping[str, object], after: Mapping[str, object]) -> list[types.Event]:
    """The news between two results of `Tracker.show`. Every key but `url` is optional."""
    return _call("diff_events", before=before, after=after)


def diff_next(state: str | None, reading: Mapping[str, object]) -> types.Diffed:
    """The news in a PR's next reading, given the `state` of the last result. With `None` it is the baseline."""
    return _call("diff_next", state=state, reading=reading)


def excerpt_log(log: str) -> types.LogExcerpt:
    """The lines of a job's log that show why it failed, masked, and its causes."""
    return _call("excerpt_log", log=well_formed(log))


def ledger_schema() -> list[str]:
    """The SQL that makes a ledger, one script for each format."""
    return _call("ledger_schema")


def group_stacks(prs: Iterable[Mapping[str, object]]) -> list[types.StackPlace]:
    """Orders PRs, such as the rows of `Tracker.list`, so that each comes under the one that it is stacked on."""
    return _call("group_stacks", prs=list(prs))
