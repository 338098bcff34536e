// The opencode plugin that refuses an unsigned comment. `pr-tracker setup --guard` loads it.
import { resolve } from "node:path";

import { Tracker } from "../index.mjs";
import { Session } from "./session.mjs";

/** @type {import("@opencode-ai/plugin").Plugin} */
export default async function prTrackerGuard({ client, directory }) {
  const tracker = new Tracker();
  /** @param {string} message */
  const warn = (message) => void client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});
  return {
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const cwd = typeof args?.workdir === "string" ? resolve(directory, args.workdir) : directory;
      const session = new Session(tracker, { agent: "opencode", warn }, sessionID, cwd);
      const reason = await session.refusal({ name: tool, input: args });
      // The model gets the error in place of the tool's result.
      if (reason) throw new Error(reason);
    },
  };
}
