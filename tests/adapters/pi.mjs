// The Pi extension on the real bindings, with a stand-in for Pi that can lose what it is given.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { eventually, load, world } from "./world.mjs";

const { default: extension } = await load("hosts/pi.mjs");
const text = (text) => ({ type: "text", text });

async function startPi(t, { hasUI = true } = {}) {
  const [handlers, commands] = [new Map(), new Map()];
  const pi = { sent: [], notices: [], branch: [], status: undefined, isIdle: true, idleChecks: 0 };
  const ctx = {
    hasUI,
    cwd: homedir(),
    isIdle: () => (pi.idleChecks++, pi.isIdle),
    ui: { notify: (notice) => pi.notices.push(notice), setStatus: (_key, status) => (pi.status = status) },
    sessionManager: { getSessionId: () => "p1", getBranch: () => pi.branch },
  };
  extension({
    on: (name, handler) => handlers.set(name, [...(handlers.get(name) ?? []), handler]),
    registerCommand: (name, { handler }) => commands.set(name, handler),
    registerTool: () => {},
    sendMessage: (message, options) => pi.sent.push({ ...message, ...options }),
  });
  pi.emit = async (type, event = {}) => {
    let result;
    for (const handler of handlers.get(type) ?? []) result = (await handler({ type, ...event }, ctx)) ?? result;
    return result;
  };
  pi.command = async (name, argument) => (await commands.get(name)(argument, ctx), pi.notices.at(-1));
  pi.tool = (more) => pi.emit("tool_result", { toolName: "read", input: {}, content: [], isError: false, ...more });
  pi.prompt = () => pi.emit("before_agent_start", { messageType: "user", prompt: "go on" });
  pi.finish = (outcome = "completed") => pi.emit("agent_before_settle", { outcome, entries: [] });
  t.after(() => pi.emit("session_shutdown", { reason: "quit" }));
  await pi.emit("session_start", { reason: "startup" });
  await pi.prompt();
  return pi;
}

/** A session in the middle of the turn in which it opened a pull request. */
async function withPr(t, options) {
  const scene = await world();
  const pi = await startPi(t, options);
  await pi.tool({ toolName: "bash", input: { command: "gh pr create --fill" }, content: [text(scene.url)] });
  await scene.tracker.refresh({ force: true });
  return { ...scene, pi };
}

test("news in a tool's result is delivered once Pi has kept it", async (t) => {
  const { pi, fail, pending } = await withPr(t);
  await fail();
  const result = await pi.tool({ content: [text("own")], structuredContent: { exit_code: 0 } });
  assert.deepEqual([result.content[0], result.structuredContent], [text("own"), { exit_code: 0 }]);
  assert.match(result.content[1].text, /checks failing/);
  assert.equal(await pending(), 1);
  await pi.emit("tool_execution_end", { result });
  assert.equal(await pending(), 0);
});

test("news that another extension took out of the result continues the turn instead, once", async (t) => {
  const { pi, fail, pending } = await withPr(t);
  await fail();
  await pi.tool();
  await pi.emit("tool_execution_end", { result: { content: [text("redacted")] } });
  const continued = await pi.finish();
  assert.equal(continued.continue, true);
  assert.match(continued.entries[0].content, /checks failing/);
  pi.branch.push(...continued.entries);
  await pi.emit("turn_start");
  assert.equal(await pending(), 0);
  await fail("lint");
  assert.equal(await pi.finish(), undefined);
});

test("a call from a script records, and delivers nothing", async (t) => {
  const { tracker, url, fail } = await world();
  const pi = await startPi(t);
  const nested = { parentToolCallId: "call-1" };
  await pi.tool({ toolName: "mcp__github__create_pull_request", content: [text(JSON.stringify({ url }))], ...nested });
  await fail();
  assert.equal(await pi.tool(nested), undefined);
  assert.match(await tracker.peek("p1"), /checks failing/);
});

test("a turn that ended in an error is not continued", async (t) => {
  const { pi, fail, tracker } = await withPr(t, { hasUI: false });
  await fail();
  assert.equal(await pi.finish("error"), undefined);
  assert.match(await tracker.peek("p1"), /checks failing/);
});

test("a wake waits until Pi is idle, and is delivered once its turn starts", async (t) => {
  const { pi, fail, pending, listens } = await withPr(t);
  await pi.emit("agent_settled");
  await eventually(listens);
  Object.assign(pi, { isIdle: false, idleChecks: 0 });
  await fail();
  await eventually(() => pi.idleChecks > 0);
  assert.deepEqual(pi.sent, []);
  pi.isIdle = true;
  await eventually(() => pi.sent.length > 0);
  assert.equal(pi.sent[0].triggerTurn, true);
  assert.equal(await pending(), 1);
  assert.equal(await pi.emit("before_agent_start", { messageType: "custom", message: pi.sent[0] }), undefined);
  assert.equal(await pending(), 0);
});

test("only a typed prompt renews the allowance of wakes", async (t) => {
  process.env.PR_TRACKER_CONFIG = join(homedir(), "one-wake.toml");
  t.after(() => delete process.env.PR_TRACKER_CONFIG);
  writeFileSync(process.env.PR_TRACKER_CONFIG, "[notify]\nmax_wakes = 1\n");
  const { pi, fail } = await withPr(t);
  await fail();
  pi.branch.push(...(await pi.finish()).entries);
  await pi.emit("turn_start");
  for (const [source, renews] of [["extension", false], ["interactive", true]]) {
    await pi.emit("input", { source });
    await pi.emit("message_end", { message: { role: "custom", ...(await pi.prompt())?.message } });
    await fail(source, { sha: source.length.toString(16).repeat(40) });
    assert.equal((await pi.finish())?.continue ?? false, renews, source);
  }
});

test("quitting gives back what Pi never took, and ends the session", async (t) => {
  const { pi, fail, tracker } = await withPr(t);
  await fail();
  await pi.tool();
  await pi.emit("session_shutdown", { reason: "quit" });
  assert.match(await tracker.peek("p1"), /checks failing/);
  assert.ok((await tracker.status()).sessions.every(({ live }) => !live));
});

test("a session ends with a host that dies without a word", async () => {
  const { tracker, url } = await world();
  const host = `
    const { load } = await import(process.argv[1]);
    const [{ Tracker }, { Session }] = await Promise.all([load("index.mjs"), load("hosts/session.mjs")]);
    const [tracker, output] = [new Tracker(), process.argv[2]];
    const session = new Session(tracker, { agent: "pi" }, "p1", "/");
    await session.afterTool({ name: "bash", input: { command: "gh pr create" }, output });
    process.stdout.write(String((await tracker.status()).sessions[0].live));`;
  const helpers = new URL("world.mjs", import.meta.url).href;
  assert.equal(String(execFileSync(process.execPath, ["--input-type=module", "--eval", host, helpers, url])), "true");
  assert.ok((await tracker.status()).sessions.every(({ live }) => !live));
});

test("/prs and the status line show the session's pull requests", async (t) => {
  const { pi, url, fail } = await withPr(t);
  await fail();
  await pi.emit("agent_settled");
  assert.match(pi.status, /web#9 .* · 1 PR · 1 failing$/);
  assert.equal(await pi.command("prs", ""), `acme/web#${url.split("/").at(-1)} Fix it\n  1 failing · ${url}`);
  assert.match(await pi.command("prs", "al"), /^Usage/);
});

test("a state folder that cannot be written is told once, and breaks no tool call", async (t) => {
  const { url } = await world();
  process.env.PR_TRACKER_STATE_DIR = "/dev/null/state";
  const pi = await startPi(t);
  const create = { toolName: "bash", input: { command: "gh pr create" }, content: [text(url)] };
  assert.deepEqual([await pi.tool(create), await pi.tool(create)], [undefined, undefined]);
  assert.equal(pi.notices.length, 1);
  assert.match(pi.notices[0], /^pr-tracker: .*\/dev\/null/);
});
