// Runs pr-tracker's waiter while the session is idle, and sends the line that it prints as a prompt.
// The line holds nothing from GitHub: the prompt hook delivers the news.
/* global COMMAND -- `setup` writes its value above this text. */
import { execFile } from "node:child_process";
import { joinSession } from "@github/copilot-sdk/extension";

const WAKE = 2;
const session = await joinSession({});
const waiters = new Set();

// A newer waiter, a prompt or the session's end makes an earlier one exit.
function wait(event) {
  const waiter = execFile(COMMAND[0], COMMAND.slice(1), (error, line) => {
    waiters.delete(waiter);
    if (error?.code === WAKE) session.send({ prompt: line.trim() }).catch(() => {});
  });
  waiters.add(waiter);
  waiter.stdin.on("error", () => {});
  waiter.stdin.end(JSON.stringify({ session_id: session.sessionId, cwd: process.cwd(), host_pid: process.ppid, ...event }));
}

// Copilot CLI loads its extensions again after /clear, and whenever another session comes to the front.
wait({ hook_event_name: "SessionStart", source: "switch" });
session.on("session.idle", () => wait({ hook_event_name: "SessionIdle" }));
process.on("exit", () => waiters.forEach((waiter) => waiter.kill()));
process.on("SIGTERM", () => process.exit());
