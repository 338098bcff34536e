"""The tracker: each operation of the native module, with its types."""

import builtins
import os
import sys
import threading
from collections.abc import AsyncGenerator, Callable, Generator, Mapping, Sequence
from typing import Any, Literal

from . import _native, types
from ._errors import error_for
from ._executable import packaged_executable
from ._wire import Payload, decode, encode, encode_payload, well_formed

StrPath = str | os.PathLike[str]
HookMode = Literal["auto", "post-bash", "post-mcp", "post-tool", "prompt", "stop", "guard"]


class Tracker:
    """Records pull requests, watches them on GitHub, and hands their news to agent sessions.

    It holds no open file between calls, releases the GIL during each, and can be shared by threads.
    A `session` that is left out is the environment's, unless the method says otherwise.
    A `reference` is a URL, `[OWNER/]REPO#7`, a number or a branch; an empty one is the current branch's PR.
    """

    def __init__(
        self,
        *,
        state_dir: StrPath | None = None,
        settings_path: StrPath | None = None,
        settings: Mapping[str, Mapping[str, object]] | None = None,
        token: str | None = None,
        token_provider: Callable[[str], str] | None = None,
        api_url: str | None = None,
        executable: StrPath | None = None,
        environment: bool = True,
    ) -> None:
        """Takes what is not given from the environment, as the command does, unless `environment` is false.

        `token_provider` gives the token for a host, in place of every other source. It is asked again after five
        minutes, and at once when GitHub refuses its token. It runs on any thread, and must not call the tracker.
        """
        if not (token_provider is None or callable(token_provider)):
            raise TypeError(f"token_provider: expected a function, not {type(token_provider).__name__}")
        options = {
            "state_dir": state_dir,
            "settings_path": settings_path,
            "settings": settings,
            "token": token,
            "api_url": api_url,
            "executable": executable or (packaged_executable() if environment else None),
            "environment": environment,
        }
        encoded = encode(options)
        try:
            self._handle = _native.Handle(encoded, token_provider)
        except ValueError as refusal:
            raise error_for(*refusal.args) from None

    def _call(
        self, name: str, payload: Payload = "", cancel: threading.Event | None = None, /, **arguments: object
    ) -> Any:
        if not (cancel is None or hasattr(cancel, "is_set")):
            raise TypeError(f"cancel: expected a threading.Event, not {type(cancel).__name__}")
        is_cancelled = None if cancel is None else cancel.is_set
        return decode(self._handle.call(name, encode(arguments), encode_payload(payload), is_cancelled))

    async def _wait(self, name: str, payload: Payload, give_back: Callable[[Any], None], /, **arguments: object) -> Any:
        # asyncio takes longer to import than all the rest.
        from . import _async

        return await _async.wait(self._handle, name, encode(arguments), encode_payload(payload), give_back)

    def hook(self, payload: Payload, *, agent: str | None = None, mode: HookMode = "auto") -> types.HookReply | None:
        """Handles one hook payload, and returns the host's reply if there is one. Its events count as delivered."""
        return self._call("hook", payload, agent=agent, mode=mode)

    def claim_hook(self, payload: Payload, *, agent: str | None = None, mode: HookMode = "auto") -> types.Claim | None:
        """As `hook`, but the events are only claimed: `acknowledge` or `release` the result."""
        return self._call("claim_hook", payload, agent=agent, mode=mode)

    def wait(
        self,
        payload: Payload,
        *,
        agent: str | None = None,
        timeout: float = 540,
        unattended: bool = False,
        queue: bool = False,
        cancel: threading.Event | None = None,
    ) -> types.Claim | None:
        """Blocks until the payload's session has news worth waking for, and claims all that is queued.

        It returns `None` after `timeout` seconds, once `cancel` is set, or when there is nothing to wait for.
        With `queue` it wakes Codex through `codex queue` instead, and claims nothing.
        """
        return self._call(
            "wait", payload, cancel, agent=agent, timeout=_finite(timeout), unattended=unattended, queue=queue
        )

    async def wait_async(
        self,
        payload: Payload,
        *,
        agent: str | None = None,
        timeout: float = 540,
        unattended: bool = False,
        queue: bool = False,
    ) -> types.Claim | None:
        """`wait` for asyncio. It holds no thread while it waits. If the task is cancelled, the events stay queued."""
        return await self._wait(
            "wait", payload, self.release, agent=agent, timeout=_finite(timeout), unattended=unattended, queue=queue
        )

    def wait_session(
        self, session: str | None = None, *, timeout: float | None = None, cancel: threading.Event | None = None
    ) -> types.SessionWait:
        """Blocks until a session has news worth waking for, and claims it; `outcome` says why there is none.

        While no watcher runs, it refreshes by itself.
        """
        return self._call("wait_session", "", cancel, session=session, timeout=_finite(timeout))

    async def wait_session_async(
        self, session: str | None = None, *, timeout: float | None = None
    ) -> types.SessionWait:
        """`wait_session` for asyncio. If the task is cancelled, the events stay queued."""

        def give_back(waited: types.SessionWait) -> None:
            if claim := waited["claim"]:
                self.release(claim)

        return await self._wait("wait_session", "", give_back, session=session, timeout=_finite(timeout))

    def claim(self, session: str | None = None) -> types.Claim | None:
        """Claims a session's pending events for fifteen seconds: `acknowledge` or `release` the result."""
        return self._call("claim", session=session)

    def acknowledge(self, claim: types.Claim) -> None:
        """Marks a claim's events delivered. Call it once the host has the text."""
        self._call("acknowledge", claim=claim)

    def extend(self, claim: types.Claim) -> bool:
        """Holds a claim for fifteen seconds from now, and returns whether it still had an event."""
        return self._call("extend", claim=claim)

    def release(self, claim: types.Claim) -> None:
        """Puts a claim's events back in the queue."""
        self._call("release", claim=claim)

    def peek(self, session: str | None = None) -> str | None:
        """A session's pending events, which stay queued."""
        return self._call("peek", session=session)

    def drain(self, session: str | None = None) -> str | None:
        """A session's pending events, which then count as delivered."""
        return self._call("drain", session=session)

    def flush(self, session: str | None = None, *, all_sessions: bool = False) -> int:
        """Discards a session's pending events, or with `all_sessions` every session's, and returns their number."""
        return self._call("flush", session=session, all_sessions=all_sessions)

    def record(
        self,
        urls: str | Sequence[str] = (),
        *,
        text: str | None = None,
        session: str | None = None,
        cwd: StrPath | None = None,
        source: str | None = None,
        agent: str | None = None,
        wake_on_green: bool = False,
    ) -> builtins.list[str]:
        """Attaches these PRs, and any linked in `text`, to a session as if it had opened them. It works offline."""
        urls = [urls] if isinstance(urls, str) else urls
        text = None if text is None else well_formed(text)
        return self._call(
            "record",
            urls=urls,
            text=text,
            session=session,
            cwd=cwd,
            source=source,
            agent=agent,
            wake_on_green=wake_on_green,
        )

    def adopt(
        self,
        reference: str = "",
        *,
        session: str | None = None,
        cwd: StrPath | None = None,
        wake_on_green: bool = False,
        no_session: bool = False,
    ) -> types.Adopted:
        """Attaches any PR to a session, or with `no_session` only watches it, and reads it now as the baseline."""
        return self._call(
            "adopt", reference=reference, session=session, cwd=cwd, wake_on_green=wake_on_green, no_session=no_session
        )

    def adopt_mine(self) -> types.AdoptedMine:
        """Watches all the user's open PRs with no session, so that discovery can hand each to an agent."""
        return self._call("adopt_mine")

    def untrack(
        self, reference: str = "", *, session: str | None = None, cwd: StrPath | None = None, all_sessions: bool = False
    ) -> types.Untracked:
        """Detaches a PR from a session, or with `all_sessions` forgets it."""
        return self._call("untrack", reference=reference, session=session, cwd=cwd, all_sessions=all_sessions)

    def untrack_all(self, session: str | None = None) -> builtins.list[str]:
        """Ends all of a session's watches, and returns the PRs."""
        return self._call("untrack_all", session=session)

    def list(
        self, *, scope: Literal["open", "all", "session"] | None = None, session: str | None = None
    ) -> types.Listing:
        """The tracked PRs, each child under its parent: by default those of `session`, or else all open ones."""
        return self._call("list", scope=scope, session=session)

    def show(self, reference: str = "", *, cwd: StrPath | None = None, comments: bool = False) -> types.PrDetail:
        """Reads a PR from GitHub now."""
        return self._call("show", reference=reference, cwd=cwd, comments=comments)

    def check_log(self, reference: str, check: str, *, cwd: StrPath | None = None) -> types.CheckLog:
        """Reads some 200 lines around a check's failure from GitHub now."""
        return self._call("check_log", reference=reference, check=check, cwd=cwd)

    def feedback_list(
        self,
        references: str | Sequence[str] = (),
        *,
        mine: bool = False,
        session: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.FeedbackList:
        """Every comment, review and annotation of these PRs, by default the session's. It marks none as seen."""
        references = [references] if isinstance(references, str) else references
        return self._call("feedback_list", references=references, mine=mine, session=session, cwd=cwd)

    def feedback_show(
        self, identity: str, *, update_key: str | None = None, session: str | None = None
    ) -> types.FeedbackShown:
        """One record, by any of its ids, with its whole text and thread; `stale` if it no longer has `update_key`."""
        return self._call("feedback_show", identity=identity, update_key=update_key, session=session)

    def feedback_tick(
        self,
        *,
        mine: bool = False,
        attended: bool = False,
        recheck: bool = False,
        session: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.FeedbackTick:
        """Up to twenty records that the session has not seen, from its open PRs or with `mine` all the user's."""
        return self._call("feedback_tick", mine=mine, attended=attended, recheck=recheck, session=session, cwd=cwd)

    def feedback_ack(
        self,
        identities: str | Sequence[str] = (),
        *,
        outcome: str | None = None,
        update_key: str | None = None,
        session: str | None = None,
    ) -> types.FeedbackAcked:
        """Keeps records, by default all that are pending, out of the queue until they are edited.

        It is about the text that a tick last showed, or for a single record the one that `update_key` names.
        """
        identities = [identities] if isinstance(identities, str) else identities
        return self._call(
            "feedback_ack", identities=identities, outcome=outcome, update_key=update_key, session=session
        )

    def feedback_reset(self, session: str | None = None) -> types.FeedbackReset:
        """Forgets what the session has seen, so that its next tick is a baseline."""
        return self._call("feedback_reset", session=session)

    def feedback_status(self, session: str | None = None) -> types.FeedbackStatus:
        """How the session's queue stands. It works offline."""
        return self._call("feedback_status", session=session)

    def refresh(self, *, force: bool = False) -> types.Refreshed:
        """Reads the PRs that are due, or all open ones, and queues their news. If GitHub fails, `status` says why."""
        return self._call("refresh", force=force)

    def watch(self, *, cancel: threading.Event | None = None) -> types.WatchEnd:
        """Blocks, refreshing whatever comes due, until there is no more work or `cancel` is set."""
        return self._call("watch", "", cancel)

    def start_watcher(self) -> None:
        """Starts the watcher as a process of its own, if `refresh.autostart` is on, there is work and none runs."""
        self._call("start_watcher")

    def scan_panes(
        self, *, socket: StrPath | None = None, force: bool = False, cancel: threading.Event | None = None
    ) -> types.PaneScan:
        """Asks `panes.classifier` about each tmux pane whose screen has changed. `force` skips the limits."""
        return self._call("scan_panes", "", cancel, socket=socket, force=force)

    def status(self) -> types.Status:
        """The ledger, the watcher, the quota, the sessions, and whatever is wrong."""
        return self._call("status")

    def summary(self, session: str | None = None) -> types.Summary:
        """Counts of a session's open PRs: by default the environment's, and if it names none, of all."""
        return self._call("summary", session=session)

    def log(
        self,
        reference: str | None = None,
        *,
        session: str | None = None,
        limit: int | None = None,
        since: float | None = None,
        cwd: StrPath | None = None,
    ) -> types.Log:
        """The latest events, by default of all PRs and sessions: whether each woke its agent, and why not."""
        return self._call("log", reference=reference, session=session, limit=limit, since=since, cwd=cwd)

    def events(
        self,
        *,
        after: str | None = None,
        follow: bool = False,
        session: str | None = None,
        kinds: types.StreamEventKind | Sequence[types.StreamEventKind] = (),
        cancel: threading.Event | None = None,
    ) -> Generator[types.StreamEvent, None, None]:
        """Each change to an event or a next move, of all sessions by default. It takes nothing from any of them.

        It starts after the cursor `after`, or with `"now"` after the latest change; by default with the oldest.
        With `follow` it waits for more, until `cancel` is set.
        """
        read_page = self._pages(follow, session, kinds, cancel)
        while (page := read_page(after))["events"]:
            yield from page["events"]
            after = page["after"]

    def events_async(
        self,
        *,
        after: str | None = None,
        follow: bool = False,
        session: str | None = None,
        kinds: types.StreamEventKind | Sequence[types.StreamEventKind] = (),
    ) -> AsyncGenerator[types.StreamEvent, None]:
        """`events` for asyncio. It holds no thread while it waits."""
        from . import _async

        return _async.events(self._pages(False, session, kinds, None), after, follow)

    def _pages(
        self, follow: bool, session: str | None, kinds: str | Sequence[str], cancel: threading.Event | None
    ) -> Callable[[str | None], Any]:
        kinds = [kinds] if isinstance(kinds, str) else kinds
        return lambda after: self._call("events", "", cancel, after=after, follow=follow, session=session, kinds=kinds)

    def wait_until(
        self,
        reference: str = "",
        *,
        until: Literal["green", "ready", "merged"] = "green",
        timeout: float | None = None,
        cwd: StrPath | None = None,
        cancel: threading.Event | None = None,
    ) -> types.Waited:
        """Blocks until a PR is green, ready or merged, or fails, conflicts or closes. It follows nothing."""
        return self._call("wait_until", "", cancel, reference=reference, until=until, timeout=_finite(timeout), cwd=cwd)

    async def wait_until_async(
        self,
        reference: str = "",
        *,
        until: Literal["green", "ready", "merged"] = "green",
        timeout: float | None = None,
        cwd: StrPath | None = None,
    ) -> types.Waited:
        """`wait_until` for asyncio."""
        return await self._wait(
            "wait_until", "", lambda _: None, reference=reference, until=until, timeout=_finite(timeout), cwd=cwd
        )

    def who(self, query: str = "", *, all: bool = False, cwd: StrPath | None = None) -> types.Who:
        """The sessions that follow, or have worked on, the PRs that `query` names. `all` includes merged and closed."""
        return self._call("who", query=query, all=all, cwd=cwd)

    def tell(self, query: str, text: str, *, session: str | None = None, cwd: StrPath | None = None) -> types.Told:
        """Queues a request for `session`, or else the session that has the one open PR that `query` names."""
        return self._call("tell", query=query, text=well_formed(text), session=session, cwd=cwd)

    def board(self) -> types.Board:
        """Every tracked PR that is open or ended in the last day, with its next move. It never asks GitHub."""
        return self._call("board")

    def why(self, reference: str = "", *, cwd: StrPath | None = None) -> types.Why:
        """A tracked PR's next move, with its work, its session and its last events."""
        return self._call("why", reference=reference, cwd=cwd)

    def defer(
        self,
        reference: str,
        text: str,
        *,
        until: str | None = None,
        session: str | None = None,
        cwd: StrPath | None = None,
    ) -> types.NextMove:
        """Hands a PR's move to the person, or with `until` to another PR, for the reason in `text`."""
        return self._call("defer", reference=reference, text=well_formed(text), until=until, session=session, cwd=cwd)

    def dismiss(self, reference: str, *, cwd: StrPath | None = None) -> types.NextMove:
        """Hides a PR's move from what needs the person, until it changes or new work comes."""
        return self._call("dismiss", reference=reference, cwd=cwd)

    def overview(self) -> types.Overview:
        """Every PR with its sessions and its reasons for attention. It reads only the ledger."""
        return self._call("overview")

    def preview(self, url: str) -> types.Preview:
        """What the ledger holds about one PR of an `overview`. Unlike `show`, it never asks GitHub."""
        return self._call("preview", url=url)

    def pause(
        self, reference: str | None = None, *, duration: float | None = None, cwd: StrPath | None = None
    ) -> str | None:
        """Holds a PR's news back, or by default all PRs', for `duration` seconds or until `unpause`."""
        return self._call("pause", reference=reference, duration=_finite(duration), cwd=cwd)

    def unpause(self, reference: str | None = None, *, cwd: StrPath | None = None) -> str | None:
        """Lets a PR's news through again, or by default ends every pause."""
        return self._call("unpause", reference=reference, cwd=cwd)

    def init(self) -> str:
        """Creates or upgrades the ledger, and returns its path."""
        return self._call("init")


def _finite(seconds: float | None) -> float | None:
    """JSON has no infinity."""
    return sys.float_info.max if seconds == float("inf") else seconds
