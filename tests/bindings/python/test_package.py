"""The Python package as Python code meets it. `main.rs` runs this in a rig, whose simulator the environment names."""

import asyncio
import contextlib
import http.server
import json
import math
import os
import pathlib
import pickle
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
import typing
import unittest
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from types import MappingProxyType

import pr_tracker
from pr_tracker import Tracker

API = os.environ["PR_TRACKER_GITHUB_API_URL"]
URL = "https://github.com/acme/web/pull/1"
STOP = {"session_id": "s1", "hook_event_name": "Stop"}
FAILURE = "checks failing on #1"


def simulate(route, body):
    urllib.request.urlopen(f"{API}/_sim/{route}", json.dumps(body).encode()).close()


def eventually(condition):
    """The rig ends the whole run if this never holds."""
    while not condition():
        time.sleep(0.01)


def creation(number, noise=""):
    return {
        "session_id": "s1",
        "tool_name": "Bash",
        "tool_input": {"command": "gh pr create --fill"},
        "tool_response": {"stdout": f"{noise}\nhttps://github.com/acme/web/pull/{number}\n"},
    }


class Case(unittest.TestCase):
    def setUp(self):
        simulate("reset", {})
        simulate("prs", {"repo": "acme/web", "number": 1, "checks": [{"name": "test"}]})
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.tracker = Tracker(state_dir=self.folder)

    def go_red(self):
        simulate("prs", {"repo": "acme/web", "number": 1, "checks": [{"name": "test", "conclusion": "failure"}]})
        self.tracker.refresh(force=True)

    def is_listening(self):
        return any(session["listening"] for session in self.tracker.status()["sessions"])


class Arguments(Case):
    def test_a_payload_is_a_mapping_or_json_and_may_hold_broken_text(self):
        self.tracker.hook(creation(1, "\udc80"))
        self.tracker.hook(MappingProxyType(creation(2)))
        self.tracker.hook(json.dumps(creation(3, "\udc80"), ensure_ascii=False))
        self.tracker.hook(json.dumps(creation(4, "@")).encode().replace(b"@", b"\xff"))
        self.tracker.hook({**creation(5), "duration": math.nan, "cwd": self.folder})
        self.assertEqual([pr["number"] for pr in self.tracker.list(session="s1")["prs"]], [1, 2, 3, 4, 5])
        self.assertEqual(pr_tracker.extract_urls(f"\udc80 {URL}"), [URL])
        self.assertIsNone(self.tracker.hook("[" * 100_000))

    def test_a_wrong_type_is_a_type_error_that_names_the_argument(self):
        calls = [
            ("payload", lambda: self.tracker.hook(None)),
            ("agent", lambda: self.tracker.hook(STOP, agent=7)),
            ("urls", lambda: self.tracker.record([7], session="s1")),
            ("force", lambda: self.tracker.refresh(force="yes")),
            ("timeout", lambda: self.tracker.wait(STOP, timeout="soon")),
            ("cancel", lambda: self.tracker.wait(STOP, cancel=True)),
            ("claim", lambda: self.tracker.acknowledge(None)),
            ("claim", lambda: self.tracker.release({"text": "made up"})),
            ("object", lambda: self.tracker.show(object())),
            ("state_dir", lambda: Tracker(state_dir=7)),
            ("command", lambda: pr_tracker.classify(7)),
            ("text", lambda: pr_tracker.extract_urls(None)),
            ("url", lambda: pr_tracker.diff_events({}, {})),
        ]
        for name, call in calls:
            with self.subTest(name), self.assertRaisesRegex(TypeError, name):
                call()

    def test_a_wrong_value_is_a_value_error(self):
        calls = [
            ("post-bash", lambda: self.tracker.hook(STOP, mode="later")),
            ("negative", lambda: self.tracker.wait(STOP, timeout=-1)),
            ("range", lambda: self.tracker.pause(duration=math.nan)),
            ("limit", lambda: self.tracker.log(limit=-1)),
            ("`open`", lambda: self.tracker.list(scope="mine")),
            ("not a lease", lambda: self.tracker.acknowledge({"text": "", "reply": None, "lease": "made up"})),
            ("did you mean notify.wake", lambda: Tracker(settings={"notify": {"wke": False}})),
            ("state folder", lambda: Tracker(environment=False)),
        ]
        for words, call in calls:
            with self.subTest(words), self.assertRaisesRegex(ValueError, words):
                call()

    def test_without_the_environment_only_what_is_given_counts(self):
        options = {"environment": False, "state_dir": self.folder, "api_url": API}
        with self.assertRaises(pr_tracker.LoggedOutError):
            Tracker(**options).show(URL)
        self.assertEqual(Tracker(**options, token="given").show(URL)["number"], 1)
        with self.assertRaises(pr_tracker.DisabledError):
            Tracker(**options, token="given", settings={"refresh": {"enabled": False}}).show(URL)


class Results(Case):
    def test_a_result_has_the_keys_of_its_type(self):
        self.tracker.record(URL, session="s1")
        row = self.tracker.list()["prs"][0]
        self.assertEqual(row.keys(), typing.get_type_hints(pr_tracker.types.PullRequest).keys())
        self.assertEqual(pr_tracker.types.HookReply.__required_keys__, set())

    def test_trouble_with_files_has_exceptions_that_cross_processes(self):
        (self.folder / "prs.db").write_text("not a database, and long enough to have a header" * 10)
        with self.assertRaises(pr_tracker.LedgerError) as raised:
            self.tracker.list()
        copy = pickle.loads(pickle.dumps(raised.exception))
        self.assertEqual((copy.code, str(copy)), ("ledger", str(raised.exception)))
        with self.assertRaises(pr_tracker.IoError):
            Tracker(state_dir=self.folder / "prs.db" / "below").init()


class Tokens(Case):
    def test_a_provider_is_asked_again_when_its_token_is_refused(self):
        simulate("config", {"tokens": ["new"]})
        tokens = iter(["old", "new"])
        tracker = Tracker(state_dir=self.folder, token_provider=lambda _: next(tokens))
        self.assertEqual([tracker.show(URL)["number"] for _ in range(2)], [1, 1])

    def test_what_a_provider_raises_is_reported(self):
        with self.assertRaisesRegex(pr_tracker.LoggedOutError, "KeyError: 'github.com'"):
            Tracker(state_dir=self.folder, token_provider={}.__getitem__).show(URL)

    def test_a_rate_limit_says_when_it_ends(self):
        simulate("faults", {"kind": "rate_limit", "resetIn": 600})
        with self.assertRaises(pr_tracker.RateLimitedError) as raised:
            self.tracker.show(URL)
        self.assertGreater(pickle.loads(pickle.dumps(raised.exception)).retry_at, time.time())


class Threads(Case):
    def test_python_runs_during_a_request(self):
        class Refusal(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                self.rfile.read(int(self.headers["Content-Length"]))
                self.send_error(401)

            def log_message(self, *_):
                pass

        # The server is Python too, so with the GIL held it could not answer.
        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), Refusal))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        with self.assertRaises(pr_tracker.LoggedOutError):
            Tracker(state_dir=self.folder, api_url=f"http://127.0.0.1:{server.server_port}").show(URL)

    def test_threads_that_share_a_tracker_get_an_event_once(self):
        self.tracker.record(URL, session="s1")
        self.go_red()
        with ThreadPoolExecutor(8) as pool:
            replies = list(pool.map(self.tracker.hook, [{"session_id": "s1"}] * 8))
        self.assertEqual(len([reply for reply in replies if reply]), 1)

    def test_sqlite3_can_take_turns_with_the_tracker(self):
        with contextlib.closing(sqlite3.connect(self.tracker.init())) as db:
            for number in range(1, 6):
                self.tracker.hook(creation(number))
                self.assertEqual(db.execute("SELECT count(*) FROM prs").fetchall(), [(number,)])
            self.assertEqual(db.execute("PRAGMA integrity_check").fetchall(), [("ok",)])


class Waiting(Case):
    def setUp(self):
        super().setUp()
        self.tracker.record(URL, session="s1")

    def once_listening(self, action):
        thread = threading.Thread(target=lambda: (eventually(self.is_listening), action()))
        thread.start()
        self.addCleanup(thread.join)

    def test_any_agent_is_woken(self):
        self.once_listening(self.go_red)
        self.assertIn(FAILURE, self.tracker.wait(STOP, agent="mine", timeout=math.inf)["text"])

    def test_a_time_out_wakes_nobody(self):
        self.assertIsNone(self.tracker.wait(STOP, timeout=0))

    def test_ctrl_c_interrupts(self):
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        self.once_listening(lambda: os.kill(os.getpid(), signal.SIGINT))
        with self.assertRaises(KeyboardInterrupt):
            self.tracker.wait(STOP, timeout=math.inf)
        self.assertFalse(self.is_listening())

    def test_an_event_cancels(self):
        cancel = threading.Event()
        self.once_listening(cancel.set)
        self.assertIsNone(self.tracker.wait(STOP, timeout=math.inf, cancel=cancel))
        self.assertEqual(self.tracker.watch(cancel=cancel), "cancelled")

    def test_asyncio_runs_meanwhile_with_its_executor_free(self):
        async def scene():
            asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
            waiting = asyncio.create_task(self.tracker.wait_async(STOP))
            await asyncio.to_thread(eventually, self.is_listening)
            await asyncio.to_thread(self.go_red)
            return await waiting

        self.assertIn(FAILURE, asyncio.run(scene())["text"])

    def test_a_task_that_is_cancelled_after_its_claim_gives_it_back(self):
        async def scene():
            waiting = asyncio.create_task(self.tracker.wait_async(STOP))
            await asyncio.sleep(0)
            # This blocks the loop, so that the task cannot see its result first.
            eventually(lambda: self.tracker.peek("s1") is None)
            waiting.cancel()
            with self.assertRaises(asyncio.CancelledError):
                await waiting

        self.go_red()
        asyncio.run(scene())
        self.assertIn(FAILURE, self.tracker.peek("s1"))

    def test_many_sessions_wait_on_a_few_threads(self):
        sessions = [f"s{number}" for number in range(2, 32)]
        for number, session in enumerate(sessions, 2):
            self.tracker.record(f"acme/web#{number}", session=session)

        def listening():
            return sum(session["listening"] for session in self.tracker.status()["sessions"])

        async def scene():
            waits = [asyncio.create_task(self.tracker.wait_async({**STOP, "session_id": id})) for id in sessions]
            while listening() < len(sessions):
                await asyncio.sleep(0.05)
            self.assertLessEqual(threading.active_count(), 5)
            self.tracker.tell("acme/web#9", "rebase it")
            self.assertEqual((await waits[7])["events"][0]["data"], {"text": "rebase it"})
            for waiting in waits:
                waiting.cancel()
            await asyncio.gather(*waits, return_exceptions=True)

        asyncio.run(scene())
        self.assertEqual(listening(), 0)

    def test_waits_by_id_and_for_a_pr_refresh_by_themselves_in_asyncio(self):
        async def scene():
            self.assertEqual((await self.tracker.wait_session_async("unknown"))["outcome"], "nothing_watched")
            self.assertEqual((await self.tracker.wait_until_async(URL, timeout=0))["outcome"], "timed_out")
            with self.assertRaises(pr_tracker.NotFoundError):
                await self.tracker.wait_until_async("acme/web#404")

            simulate("prs", {"repo": "acme/web", "number": 2, "checks": [{"name": "test", "conclusion": "failure"}]})
            simulate("prs", {"repo": "acme/web", "number": 3, "checks": [{"name": "test", "conclusion": "success"}]})
            self.tracker.record("acme/web#2", session="s2")
            news = await self.tracker.wait_session_async("s2")
            self.assertIn("checks failing on #2", news["claim"]["text"])
            self.assertEqual((await self.tracker.wait_until_async("acme/web#3"))["outcome"], "reached")

            waits = [self.tracker.wait_session_async("s1"), self.tracker.wait_until_async(URL)]
            tasks = [asyncio.create_task(wait) for wait in waits]
            await asyncio.to_thread(eventually, self.is_listening)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

        asyncio.run(scene())
        self.assertFalse(self.is_listening())

    def test_the_stream_is_followed_in_asyncio_and_on_a_thread(self):
        async def scene():
            stream = self.tracker.events_async(follow=True, kinds="checks_failed")
            async with contextlib.aclosing(stream):
                first = asyncio.ensure_future(anext(stream))
                await asyncio.to_thread(self.go_red)
                return await first

        cancel = threading.Event()
        stream = self.tracker.events(follow=True, kinds="checks_failed", cancel=cancel)
        with ThreadPoolExecutor(1) as pool:
            on_thread = pool.submit(next, stream)
            self.assertEqual(asyncio.run(scene()), on_thread.result())
        cancel.set()
        self.assertEqual(list(stream), [])
        self.assertEqual(self.tracker.wait_until(URL, cancel=cancel)["outcome"], "cancelled")

    def test_the_module_runs_the_command(self):
        done = subprocess.run([sys.executable, "-m", "pr_tracker", "--version"], capture_output=True, check=True)
        self.assertIn(pr_tracker.__version__, done.stdout.decode())

    def test_the_interpreter_exits_cleanly_during_a_wait(self):
        script = f"""
import threading, pr_tracker
tracker = pr_tracker.Tracker(state_dir={str(self.folder)!r})
threading.Thread(target=tracker.wait, args=[{STOP!r}], daemon=True).start()
while not tracker.status()["sessions"][0]["listening"]: pass
"""
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
        self.assertEqual((done.returncode, done.stderr), (0, b""))


if __name__ == "__main__":
    unittest.main()
