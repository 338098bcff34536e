// The Pi extension.
import { Tracker } from "../index.mjs";
import { listing } from "./display.mjs";
import { scheduleFeedbackTicks } from "./pi-feedback.mjs";
import { Session, textOf, withOurCommands } from "./session.mjs";

/** @import { ExtensionAPI, ExtensionContext, ToolResultEvent } from "@earendil-works/pi-coding-agent" */

const NAME = "pr-tracker";
const STATUS_MILLISECONDS = 5000;
/** Pi refuses a prompt from its command line if a wake has started a turn first. */
const FIRST_WAKE_MILLISECONDS = 2000;
/** The contract's word for each reason that Pi has to start a session. */
const SOURCES = /** @type {const} */ ({
  startup: "startup",
  reload: "resume",
  resume: "resume",
  new: "clear",
  fork: "fork",
});

/** @param {ExtensionAPI} pi */
export default function prTracker(pi) {
  const tracker = new Tracker();
  /** @type {Session | undefined} */
  let session;
  /** @type {NodeJS.Timeout | undefined} */
  let statusTimer;
  let openCount = 0;
  let isTyped = true;

  process.env.PATH = withOurCommands(process.env.PATH);
  scheduleFeedbackTicks(pi);

  /**
   * @param {ExtensionContext} ctx
   * @param {number} [afterMilliseconds]
   */
  function listen(ctx, afterMilliseconds) {
    // In print and JSON mode Pi exits when the turn ends.
    if (!ctx.hasUI) return;
    session?.listen((text) => {
      // What is sent during a turn waits in a queue that Escape throws away.
      if (!ctx.isIdle()) return false;
      pi.sendMessage(message(text), { triggerTurn: true });
      return true;
    }, afterMilliseconds);
  }

  /** @param {ExtensionContext} ctx */
  async function showStatus(ctx) {
    const shown = session;
    if (!shown || !ctx.hasUI) return;
    // The next hook reports a ledger that cannot be read.
    const summary = await tracker.summary(shown.id).catch(() => undefined);
    // Pi's context throws once its session has been replaced.
    if (shown !== session) return;
    ctx.ui.setStatus(NAME, summary?.text || undefined);
    if (!summary) return;
    // A PR adopted from another terminal may find an idle session with no waiter.
    if (summary.open > openCount && ctx.isIdle()) listen(ctx, FIRST_WAKE_MILLISECONDS);
    openCount = summary.open;
  }

  pi.on("session_start", async (event, ctx) => {
    const { ui } = ctx;
    const warn = ctx.hasUI ? (/** @type {string} */ problem) => ui.notify(problem, "warning") : console.error;
    session = new Session(tracker, { agent: "pi", warn }, ctx.sessionManager.getSessionId(), ctx.cwd);
    openCount = 0;
    await session.start(SOURCES[event.reason]);
    listen(ctx, FIRST_WAKE_MILLISECONDS);
    clearInterval(statusTimer);
    statusTimer = setInterval(() => void showStatus(ctx), STATUS_MILLISECONDS).unref();
    await showStatus(ctx);
  });

  pi.on("session_shutdown", async ({ reason }) => {
    const ending = session;
    session = undefined;
    clearInterval(statusTimer);
    await (reason === "reload" ? ending?.detach() : ending?.end(reason === "new" ? "clear" : "other"));
  });

  pi.on("input", (event) => {
    isTyped = event.source !== "extension";
  });

  pi.on("before_agent_start", async (event) => {
    // Before the hook, which would claim a wake's events again if Pi compacted for longer than their lease.
    if (event.messageType === "custom") await session?.confirm([textOf(event.message.content)]);
    const text = await session?.prompt({ automated: event.messageType === "custom" || !isTyped });
    return text ? { message: message(text) } : undefined;
  });

  pi.on("tool_result", async (event) => {
    const text = await session?.afterTool(toolCall(event));
    if (!text) return undefined;
    // Pi drops the structured result of a handler that returns only content.
    return { content: [...event.content, { type: "text", text }], structuredContent: event.structuredContent };
  });

  pi.on("agent_before_settle", async (event) => {
    const text = event.outcome === "completed" ? await session?.continuation() : undefined;
    if (!text) return undefined;
    return { entries: [...event.entries, { type: "custom_message", ...message(text) }], continue: true };
  });

  pi.on("agent_settled", async (_event, ctx) => {
    await confirmStored(ctx);
    const queued = await session?.endTurn();
    if (queued) ctx.ui.notify(queued, "info");
    await showStatus(ctx);
    listen(ctx);
  });

  // Another extension may yet replace what a handler returned, so only what Pi reports afterwards counts as delivered.
  pi.on("tool_execution_end", (event) => session?.confirm([textOf(event.result?.content)]));
  pi.on("message_end", (event) =>
    event.message.role === "custom" ? session?.confirm([textOf(event.message.content)]) : undefined,
  );
  pi.on("turn_start", (_event, ctx) => confirmStored(ctx));

  /**
   * An entry that continues a turn is stored without an event of its own.
   *
   * @param {ExtensionContext} ctx
   */
  async function confirmStored(ctx) {
    if (!session?.hasUnconfirmed) return;
    const entries = ctx.sessionManager.getBranch();
    const recent = entries.slice(entries.findLastIndex(({ type }) => type === "message") + 1);
    await session.confirm(recent.flatMap((entry) => (entry.type === "custom_message" ? textOf(entry.content) : [])));
  }

  pi.registerCommand("prs", {
    description: "List this session's pull requests, or with `all` every open one",
    handler: async (argument, ctx) => {
      const which = argument.trim();
      if (which && which !== "all") return ctx.ui.notify("Usage: /prs, or /prs all", "warning");
      const id = ctx.sessionManager.getSessionId();
      const { prs } = await tracker.list(which ? { scope: "open" } : { scope: "session", session: id });
      const none = which ? "No open pull request is tracked." : "This session follows no pull request.";
      ctx.ui.notify(listing(prs) || none, "info");
    },
  });
}

/** @param {string} content */
function message(content) {
  return { customType: NAME, content, display: true };
}

/**
 * @param {ToolResultEvent} event
 * @returns {import("../session.mjs").ToolCall}
 */
function toolCall(event) {
  const { fullOutputPath } = /** @type {{ fullOutputPath?: string }} */ (event.details ?? {});
  return {
    name: event.toolName,
    input: event.input,
    output: textOf(event.content),
    failed: event.isError,
    fullOutputPath,
    // A script made the call, and the model sees only what the script prints.
    unseen: event.parentToolCallId !== undefined,
  };
}
