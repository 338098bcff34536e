// Connects an agent that speaks lines of JSON. It writes {"command", "output"} after a shell call, and {} when its turn
// ends. It reads {"text", "kinds", "startTurn"}.
// Usage: node adapter.mjs SESSION
import { createInterface } from "node:readline";
import { Tracker } from "pr-tracker";

const tracker = new Tracker();
const agent = "my-agent";
/** @type {import("pr-tracker").HookPayload} */
const session = { session_id: process.argv[2], cwd: process.cwd(), host_pid: process.pid };

/**
 * @param {Promise<import("pr-tracker").Claim | null>} claiming
 * @param {boolean} startTurn
 */
async function deliver(claiming, startTurn) {
  try {
    const claim = await claiming;
    if (!claim) return;
    console.log(JSON.stringify({ text: claim.text, kinds: claim.events.map((event) => event.kind), startTurn }));
    await tracker.acknowledge(claim);
  } catch (error) {
    // A broken ledger must not break the agent.
    if (!(error instanceof Error && error.name === "AbortError")) console.error(error);
  }
}

let idle = new AbortController();
for await (const line of createInterface({ input: process.stdin })) {
  const { command, output } = JSON.parse(line);
  idle.abort();
  idle = new AbortController();
  if (command) {
    const call = { hook_event_name: "PostToolUse", tool_name: "Bash", tool_input: { command }, tool_response: output };
    await deliver(tracker.claimHook({ ...session, ...call }, { agent }), false);
  } else {
    const options = { agent, timeout: Infinity, signal: idle.signal };
    void deliver(tracker.wait({ ...session, hook_event_name: "Stop" }, options), true);
  }
}
idle.abort();
await deliver(tracker.claimHook({ ...session, hook_event_name: "SessionEnd" }, { agent }), false);
