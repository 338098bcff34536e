"""A herdr plugin that opens `prs` in a popup, narrowed to the focused pane's session.

`python -m pr_tracker.herdr install` registers it, and herdr then runs `open`.
"""

import argparse
import json
import os
import subprocess
import sys
from itertools import chain
from pathlib import Path
from typing import Any

from . import PrTrackerError, Tracker, __version__
from ._executable import packaged_executable

PLUGIN_ID = "prs"
TIMEOUT_SECONDS = 10

MANIFEST = """\
id = "{id}"
name = "Pull requests"
version = "{version}"
min_herdr_version = "0.7.4"
platforms = ["linux", "macos"]

[[panes]]
id = "picker"
title = "pull requests"
placement = "popup"
width = "100%"
height = "80%"
command = {picker}

[[actions]]
id = "open"
title = "Open this session's pull requests"
contexts = ["workspace"]
command = {action}
"""


class HerdrError(Exception):
    """herdr could not be run, or refused."""


def install(folder: Path) -> None:
    """Commands go in by full path, because herdr's own PATH may lead to neither."""
    picker = json.dumps([packaged_executable() or "pr-tracker", "pick"], ensure_ascii=False)
    action = json.dumps([sys.executable, "-m", "pr_tracker.herdr", "open"], ensure_ascii=False)
    folder.mkdir(parents=True, exist_ok=True)
    manifest = MANIFEST.format(id=PLUGIN_ID, version=__version__, picker=picker, action=action)
    (folder / "herdr-plugin.toml").write_text(manifest, encoding="utf-8")
    _herdr("plugin", "link", str(folder.absolute()))
    print(f"linked {folder}; bind a key to the action {PLUGIN_ID}.open in herdr's config.toml")


def open_popup() -> None:
    """With no session to be found, the popup shows every open PR."""
    pane = _field(_parse(os.environ.get("HERDR_PLUGIN_CONTEXT_JSON", "")), "focused_pane_id")
    session = (_session_from_herdr(pane) or _session_from_ledger(pane)) if isinstance(pane, str) else None
    plugin = os.environ.get("HERDR_PLUGIN_ID") or PLUGIN_ID
    variable = ["--env", f"PR_TRACKER_SESSION_ID={session}"] if session else []
    _herdr("plugin", "pane", "open", "--plugin", plugin, "--entrypoint", "picker", "--focus", *variable)


def _session_from_herdr(pane: str) -> str | None:
    try:
        agents = _field(_parse(_herdr("agent", "list")), "result", "agents")
    except HerdrError:
        return None
    for agent in agents if isinstance(agents, list) else []:
        value = _field(agent, "agent_session", "value")
        if _field(agent, "pane_id") == pane and isinstance(value, str):
            # For Pi it is a file's path, which `prs` takes too.
            return value
    return None


def _session_from_ledger(pane: str) -> str | None:
    """herdr knows a session only once its own integration has reported it. Our hook notes the pane too."""
    try:
        sessions = Tracker().overview()["sessions"]
    except PrTrackerError:
        return None
    server = ("herdr", os.environ.get("HERDR_SOCKET_PATH"))
    here = [one for one in sessions if (one["multiplexer"], one["socket"]) == server and one["pane"]]
    unmoved = (one for one in here if one["pane"] == pane)
    moved = (one for one in here if _current_id(one["pane"]) == pane)
    return next((one["session_id"] for one in chain(unmoved, moved)), None)


def _current_id(pane: str | None) -> Any:
    """A pane that moves to another workspace gets a new id, while its process keeps the old one."""
    try:
        return _field(_parse(_herdr("pane", "get", pane or "")), "result", "pane", "pane_id")
    except HerdrError:
        return None


def _herdr(*arguments: str) -> str:
    command = [os.environ.get("HERDR_BIN_PATH") or "herdr", *arguments]
    try:
        done = subprocess.run(command, capture_output=True, errors="replace", timeout=TIMEOUT_SECONDS, check=False)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise HerdrError(f"cannot run herdr ({error}); install it, or set HERDR_BIN_PATH") from error
    if done.returncode != 0:
        raise HerdrError(f"`herdr {' '.join(arguments[:2])}` failed: {(done.stderr or done.stdout).strip()}")
    return done.stdout


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None


def _field(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def main() -> None:
    named = Path(os.environ.get("XDG_DATA_HOME", ""))
    data = named if named.is_absolute() else Path.home() / ".local/share"
    parser = argparse.ArgumentParser(prog="python -m pr_tracker.herdr", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    installer = commands.add_parser("install", help="write the plugin's manifest, and link it into herdr")
    installer.add_argument("folder", nargs="?", type=Path, default=data / "pr-tracker/herdr", help="where it goes")
    commands.add_parser("open", help="open the popup; herdr runs this")
    arguments = parser.parse_args()
    try:
        if arguments.command == "install":
            install(arguments.folder)
        else:
            open_popup()
    except (HerdrError, OSError) as error:
        sys.exit(f"pr-tracker: {error}")


if __name__ == "__main__":
    main()
