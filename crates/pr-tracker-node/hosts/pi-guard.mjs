// The Pi extension that refuses an unsigned comment. `pr-tracker setup --guard` loads it.
import { Tracker } from "../index.mjs";
import { Session } from "./session.mjs";

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default function prTrackerGuard(pi) {
  const tracker = new Tracker();
  pi.on("tool_call", async (event, ctx) => {
    const host = { agent: "pi", warn: (/** @type {string} */ problem) => ctx.ui.notify(problem, "warning") };
    const session = new Session(tracker, host, ctx.sessionManager.getSessionId(), ctx.cwd);
    const reason = await session.refusal({ name: event.toolName, input: event.input });
    return reason ? { block: true, reason } : undefined;
  });
}
