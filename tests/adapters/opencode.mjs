// The opencode plugin on the real bindings, with a stand-in for opencode that can lose what it is given.
import assert from "node:assert/strict";
import { homedir } from "node:os";
import { test } from "node:test";

import { eventually, load, world } from "./world.mjs";

const { default: plugin } = await load("hosts/opencode.mjs");
const MODEL = { providerID: "mock", modelID: "large" };

async function startOpencode(t) {
  const host = { sent: [], toasts: [], refusals: 0 };
  const client = {
    tui: { showToast: async ({ body }) => host.toasts.push(body.message) },
    session: {
      get: async ({ path }) => ({ data: { parentID: { child: "top", grandchild: "child" }[path.id] } }),
      promptAsync: async (request) => {
        if (host.refusals-- > 0) throw new Error("the server is busy");
        host.sent.push(request);
      },
    },
  };
  const hooks = await plugin({ client, directory: homedir() });
  t.after(hooks.dispose);
  return Object.assign(host, {
    hooks,
    emit: (type, properties) => hooks.event({ event: { type, properties } }),
    store: (part) => host.emit("message.part.updated", { part: { sessionID: "top", ...part } }),
    tool: async (input, result) => {
      await hooks["tool.execute.after"]({ tool: "read", sessionID: "top", args: {}, ...input }, result);
      return result;
    },
    prompt: async () => {
      const parts = [{ id: "prt_1", type: "text", text: "go on" }];
      const message = { id: "msg_1", agent: "plan", model: MODEL };
      await hooks["chat.message"]({ sessionID: "top", variant: "high" }, { message, parts });
      return parts;
    },
  });
}

async function withPr(t, sessionID = "top") {
  const scene = await world();
  const host = await startOpencode(t);
  await host.prompt();
  await host.tool({ tool: "bash", sessionID, args: { command: "gh pr create" } }, { output: scene.url, metadata: {} });
  await scene.tracker.refresh({ force: true });
  return { ...scene, host };
}

test("a subagent's pull request belongs to the session at the top, and so does its news", async (t) => {
  const { host, fail } = await withPr(t, "grandchild");
  await fail();
  assert.deepEqual(await host.tool({ sessionID: "child" }, { output: "own" }), { output: "own" });
  assert.match((await host.tool({}, { output: "own" })).output, /^own\n\n[^]*checks failing/);
  const env = {};
  await host.hooks["shell.env"]({ sessionID: "grandchild" }, { env });
  assert.equal(env.OPENCODE_SESSION_ID, "top");
});

test("news that opencode cut from an MCP result comes again with the next prompt", async (t) => {
  const { host, fail, pending } = await withPr(t);
  await fail();
  const { content } = await host.tool({ tool: "docs_search" }, { content: [] });
  assert.match(content[0].text, /checks failing/);
  await host.store({ type: "tool", state: { status: "completed", output: content[0].text.slice(0, 40) } });
  await host.emit("session.idle", { sessionID: "top" });
  const [own, added] = await host.prompt();
  assert.equal(own.text, "go on");
  assert.ok(added.synthetic && added.id > own.id);
  assert.equal(await pending(), 1);
  await host.store(added);
  assert.equal(await pending(), 0);
});

test("a wake keeps the user's agent and model, and is tried again if opencode refuses it", async (t) => {
  const { host, fail, pending } = await withPr(t);
  host.refusals = 1;
  await host.emit("session.idle", { sessionID: "top" });
  await fail();
  await eventually(() => host.sent.length > 0);
  const { parts, ...choices } = host.sent[0].body;
  assert.deepEqual(choices, { agent: "plan", model: MODEL, variant: "high" });
  assert.ok(host.toasts.includes("pr-tracker: the server is busy"));
  assert.equal(await pending(), 1);
  await host.store(parts[0]);
  assert.equal(await pending(), 0);
});

test("a deleted session stops listening", async (t) => {
  const { host, listens } = await withPr(t);
  await host.emit("session.idle", { sessionID: "top" });
  await eventually(listens);
  await host.emit("session.deleted", { info: { id: "top" } });
  assert.equal(await listens(), false);
});
