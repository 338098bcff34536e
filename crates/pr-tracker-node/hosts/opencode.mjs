// The opencode plugin. opencode calls every export of this module as a plugin, so it has only one.
import { resolve } from "node:path";

import { Tracker } from "../index.mjs";
import { Session, textOf, withOurCommands } from "./session.mjs";

/**
 * @import { Part } from "@opencode-ai/sdk"
 *
 * @typedef {object} Conversation A session of the user's own, as opposed to a subagent's.
 * @property {Session} session
 * @property {Promise<void>} started
 * @property {{ agent?: string, model?: { providerID: string, modelID: string }, variant?: string }} choices
 *   What the user last prompted with. A wake without them would turn a planning agent into one that edits.
 * @property {number} prompts How many it has had.
 * @property {boolean} isBusy
 */

const NAME = "pr-tracker";
/** `opencode run` exits once its session is idle, and no model would read a message sent in between. */
const EXIT_MILLISECONDS = 1500;

/** @type {import("@opencode-ai/plugin").Plugin} */
export default async function prTracker({ client, directory }) {
  const tracker = new Tracker();
  /** @type {Map<string, Conversation>} */
  const conversations = new Map();
  /** @type {Map<string, string | undefined>} */
  const parents = new Map();

  /**
   * @param {string} message
   * @param {"info" | "warning"} variant
   */
  function toast(message, variant) {
    // Without a terminal there is nobody to tell.
    client.tui.showToast({ body: { message, variant } }).catch(() => {});
  }

  /**
   * A subagent has a session of its own, and works for the one at the top.
   *
   * @param {string} id
   * @returns {Promise<string>}
   */
  async function rootOf(id) {
    if (!parents.has(id)) {
      const found = await client.session.get({ path: { id } }).catch(() => undefined);
      if (found?.data) parents.set(id, found.data.parentID);
    }
    const parent = parents.get(id);
    return parent ? rootOf(parent) : id;
  }

  /**
   * opencode has no event for a resumed session, so each starts when it is first heard of.
   *
   * @param {string} id
   */
  async function conversationOf(id) {
    let conversation = conversations.get(id);
    if (!conversation) {
      const host = { agent: "opencode", warn: (/** @type {string} */ problem) => toast(problem, "warning") };
      const session = new Session(tracker, host, id, directory);
      conversation = { session, started: session.start("startup"), choices: {}, prompts: 0, isBusy: false };
      conversations.set(id, conversation);
    }
    await conversation.started;
    return conversation;
  }

  /** @param {Conversation} conversation */
  async function settle(conversation) {
    const { session, prompts } = conversation;
    conversation.isBusy = false;
    const queued = await session.endTurn();
    if (conversation.prompts !== prompts || conversations.get(session.id) !== conversation) return;
    if (queued) toast(queued, "info");
    session.listen(async (text) => {
      if (conversation.isBusy) return false;
      const parts = [{ type: /** @type {const} */ ("text"), text, metadata: { source: NAME } }];
      const body = { ...conversation.choices, parts };
      await client.session.promptAsync({ path: { id: session.id }, body, throwOnError: true });
      return true;
    }, EXIT_MILLISECONDS);
  }

  /** @param {string} id */
  async function end(id) {
    const conversation = conversations.get(id);
    conversations.delete(id);
    parents.delete(id);
    await conversation?.session.end("other");
  }

  return {
    "chat.message": async ({ sessionID, variant }, { message, parts }) => {
      if ((await rootOf(sessionID)) !== sessionID) return;
      const conversation = await conversationOf(sessionID);
      const { providerID, modelID } = message.model;
      conversation.choices = { agent: message.agent, model: { providerID, modelID }, variant };
      conversation.prompts += 1;
      const text = await conversation.session.prompt({ automated: parts.every(isAutomated) });
      if (!text) return;
      // Parts are ordered by id. A synthetic one goes to the model, and stays out of the user's prompt history.
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}0`;
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      const root = await rootOf(sessionID);
      // An MCP tool's result has content in place of output, which the plugin's types leave out.
      const mcp = /** @type {{ content?: { type: string, text?: string }[], isError?: boolean }} */ (result ?? {});
      const hasOutput = typeof result?.output === "string";
      const { session } = await conversationOf(root);
      const text = await session.afterTool({
        name: tool,
        input: args,
        output: hasOutput ? result.output : textOf(mcp.content),
        failed: Boolean(mcp.isError || result?.metadata?.exit),
        fullOutputPath: result?.metadata?.outputPath,
        cwd: typeof args?.workdir === "string" ? resolve(directory, args.workdir) : directory,
        unseen: root !== sessionID || !(hasOutput || mcp.content),
      });
      if (!text) return;
      if (hasOutput) result.output += `\n\n${text}`;
      else mcp.content?.push({ type: "text", text });
    },

    "shell.env": async ({ sessionID }, { env }) => {
      env.PATH = withOurCommands(env.PATH ?? process.env.PATH);
      if (sessionID) env.OPENCODE_SESSION_ID = await rootOf(sessionID);
    },

    event: async ({ event }) => {
      if (event.type === "session.created") {
        parents.set(event.properties.info.id, event.properties.info.parentID);
      } else if (event.type === "session.deleted") {
        await end(event.properties.info.id);
      } else if (event.type === "message.part.updated") {
        const { part } = event.properties;
        await conversations.get(part.sessionID)?.session.confirm(shownToModel(part));
      } else if (event.type === "session.status" && event.properties.status.type !== "idle") {
        const conversation = conversations.get(event.properties.sessionID);
        if (conversation) conversation.isBusy = true;
      } else if (event.type === "session.idle") {
        const conversation = conversations.get(event.properties.sessionID);
        if (conversation) await settle(conversation);
      }
    },

    dispose: async () => {
      await Promise.all([...conversations.keys()].map(end));
    },
  };
}

/** @param {Part} part */
function isAutomated(part) {
  return part.type === "text" && (part.synthetic === true || part.metadata?.source === NAME);
}

/**
 * opencode may cut a tool's result after our hook, so only what it stored counts as delivered.
 *
 * @param {Part} part
 */
function shownToModel(part) {
  if (part.type === "text") return part.ignored ? [] : [part.text];
  return part.type === "tool" && part.state.status === "completed" ? [part.state.output] : [];
}
