// The npm package as JavaScript meets it. main.rs runs this in a rig, whose simulator the environment names.
"use strict";

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { getEventListeners, once } = require("node:events");
const fs = require("node:fs/promises");
const { createServer } = require("node:http");
const { homedir } = require("node:os");
const { join } = require("node:path");
const { beforeEach, test } = require("node:test");
const { setTimeout: sleep } = require("node:timers/promises");
const { Worker } = require("node:worker_threads");

const library = require("pr-tracker");

const { PrTrackerError, Tracker } = library;
const API = process.env.PR_TRACKER_GITHUB_API_URL;
const PR = "https://github.com/acme/web/pull/1";
const STOP = { session_id: "s1", hook_event_name: "Stop" };
const FAILURE = /checks failing on #1/;

let stateDir, tracker;

const simulate = async (route, body) =>
  (await fetch(`${API}/_sim/${route}`, { method: "POST", body: JSON.stringify(body) })).json();

beforeEach(async () => {
  await simulate("reset", {});
  await simulate("prs", { repo: "acme/web", number: 1, checks: [{ name: "test" }] });
  stateDir = await fs.mkdtemp(join(homedir(), "state-"));
  tracker = new Tracker({ stateDir });
  await tracker.record(PR, { session: "s1" });
});

async function goRed() {
  await simulate("prs", { repo: "acme/web", number: 1, checks: [{ name: "test", conclusion: "failure" }] });
  await tracker.refresh({ force: true });
}

/** The rig ends the whole run if this never holds. */
async function untilListeningIs(wanted) {
  while ((await tracker.status()).sessions[0].listening !== wanted) await sleep(10);
}

function creation(number, noise = "") {
  const stdout = `${noise}\nhttps://github.com/acme/web/pull/${number}\n`;
  return { session_id: "s1", tool_name: "Bash", tool_input: { command: "gh pr create" }, tool_response: { stdout } };
}

test("ESM has the same exports", async () => {
  const { default: whole, ...named } = await import(require.resolve("pr-tracker/index.mjs"));
  assert.equal(whole, library);
  for (const name of Object.keys(library)) assert.equal(named[name], library[name], name);
});

test("a payload is an object or JSON, and may hold broken text", async () => {
  await tracker.hook(creation(2, "\ud83e"));
  await tracker.hook(JSON.stringify(creation(3, "@")).replace("@", "\ud83e"));
  await tracker.hook(Buffer.from(JSON.stringify(creation(4, "\xff")), "latin1"));
  const { prs } = await tracker.list({ session: "s1" });
  assert.deepEqual(prs.map((pr) => pr.number), [1, 2, 3, 4]);
  assert.deepEqual(library.extractUrls(`\ud83e ${PR}`), [PR]);
  assert.equal(await tracker.hook("[".repeat(100_000)), null);
});

test("a wrong type rejects with a TypeError that names the argument", async () => {
  const calls = [
    [/payload/, () => tracker.hook()],
    [/options/, () => tracker.hook(STOP, "pi")],
    [/agent/, () => tracker.claimHook(STOP, { agent: 7 })],
    [/urls/, () => tracker.record([7])],
    [/^wakeOnGren.*`wakeOnGreen`/, () => tracker.adopt(PR, { wakeOnGren: true })],
    [/timeout/, () => tracker.wait(STOP, { timeout: "soon" })],
    [/signal/, () => tracker.wait(STOP, { signal: new AbortController() })],
    [/claim/, () => tracker.acknowledge(null)],
    [/claim/, () => tracker.release({ text: "made up" })],
    [/session/, () => tracker.summary({ session: "s1" })],
    [/session/, () => tracker.flush(() => "s1")],
    [/limit/, () => tracker.log(null, { limit: 1n })],
    [/stateDir/, async () => new Tracker({ stateDir: 7 })],
    [/command/, async () => library.classify(7)],
    [/url/, async () => library.groupStacks([{}])],
  ];
  for (const [message, call] of calls) await assert.rejects(call(), { name: "TypeError", code: "invalid_type", message });
});

test("a wrong value rejects with a RangeError", async () => {
  const calls = [
    [/post-bash/, () => tracker.hook(STOP, { mode: "later" })],
    [/negative/, () => tracker.wait(STOP, { timeout: -1 })],
    [/NaN/, () => tracker.pause(null, { duration: NaN })],
    [/limit/, () => tracker.log(null, { limit: NaN })],
    [/did you mean/, async () => new Tracker({ settings: { notify: { wke: false } } })],
  ];
  for (const [message, call] of calls) await assert.rejects(call(), { name: "RangeError", code: "invalid_input", message });
});

test("a damaged ledger is a PrTrackerError", async () => {
  await fs.writeFile(join(stateDir, "prs.db"), "not a database, and long enough to have a header".repeat(10));
  await assert.rejects(tracker.list(), (error) => error instanceof PrTrackerError && error.code === "ledger");
});

test("the event loop and the pool run during a request", async (context) => {
  const server = createServer(async (request, response) => {
    await fs.stat(stateDir);
    request.resume();
    response.writeHead(401, { connection: "close" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close());
  const apiUrl = `http://127.0.0.1:${server.address().port}`;
  await assert.rejects(new Tracker({ stateDir, apiUrl }).show(PR), { code: "logged_out" });
});

test("overlapping hooks get an event once", async () => {
  await goRed();
  const replies = await Promise.all(Array.from({ length: 8 }, () => tracker.hook({ session_id: "s1" })));
  assert.equal(replies.filter(Boolean).length, 1);
});

test("a wait for any agent leaves the pool free, survives a collection, and wakes", async () => {
  const { signal } = new AbortController();
  const waiting = tracker.wait(STOP, { agent: "mine", timeout: Infinity, signal });
  await untilListeningIs(true);
  globalThis.gc();
  await fs.stat(stateDir);
  await goRed();
  assert.match((await waiting).text, FAILURE);
  assert.deepEqual(getEventListeners(signal, "abort"), []);
});

test("a time-out wakes nobody", async () => {
  assert.equal(await tracker.wait(STOP, { timeout: 0 }), null);
});

test("an abort rejects with its reason", async () => {
  const controller = new AbortController();
  const waiting = tracker.wait(STOP, { timeout: Infinity, signal: controller.signal });
  await untilListeningIs(true);
  controller.abort(new Error("a new turn"));
  await assert.rejects(waiting, { message: "a new turn" });
  assert.equal((await tracker.status()).sessions[0].listening, false);
  await assert.rejects(tracker.watch({ signal: AbortSignal.abort() }), { name: "AbortError" });
});

test("an abort that comes after the claim gives it back", async () => {
  await goRed();
  const controller = new AbortController();
  const waiting = tracker.wait(STOP, { signal: controller.signal });
  // This blocks the loop, so that the promise cannot settle first.
  const command = require.resolve("pr-tracker/dist/pr-tracker");
  const env = { ...process.env, PR_TRACKER_STATE_DIR: stateDir };
  while (execFileSync(command, ["drain", "--peek", "--session", "s1"], { env }).length > 0);
  controller.abort();
  await assert.rejects(waiting, { name: "AbortError" });
  assert.match(await tracker.peek("s1"), FAILURE);
});

test("a wait ends with its worker thread", async () => {
  const script = `
    const { stateDir, STOP } = require("node:worker_threads").workerData;
    new (require("pr-tracker").Tracker)({ stateDir }).wait(STOP, { timeout: Infinity });`;
  const worker = new Worker(script, { eval: true, workerData: { stateDir, STOP } });
  await untilListeningIs(true);
  await worker.terminate();
  await untilListeningIs(false);
});

test("a follower of the stream gets what comes, until an abort", async () => {
  const controller = new AbortController();
  const stream = tracker.events({ follow: true, kinds: "checks_failed", signal: controller.signal });
  const [{ value }] = await Promise.all([stream.next(), goRed()]);
  assert.deepEqual([value], (await tracker.claim("s1")).events);
  const rest = stream.next();
  controller.abort();
  await assert.rejects(rest, { name: "AbortError" });
  await assert.rejects(tracker.waitUntil(PR, { signal: controller.signal }), { name: "AbortError" });
});

test("a token provider is asked again when its token is refused, and its failure is reported", async () => {
  const tokens = ["old", "new"];
  await simulate("config", { tokens: ["new"] });
  const renewing = new Tracker({ stateDir, tokenProvider: async () => tokens.shift() });
  assert.equal((await renewing.show(PR)).number, 1);
  assert.equal((await renewing.show(PR)).number, 1);
  const failing = new Tracker({ stateDir, tokenProvider: () => Promise.reject(new Error("the vault is shut")) });
  await assert.rejects(failing.show(PR), { code: "logged_out", message: /the vault is shut/ });
});

test("a rate limit says when it ends", async () => {
  await simulate("faults", { kind: "rate_limit", resetIn: 600 });
  await assert.rejects(tracker.show(PR), (error) => error.code === "rate_limited" && error.retryAt > new Date());
});

test("show and refresh take a signal", async () => {
  for (const call of [(signal) => tracker.show(PR, { signal }), (signal) => tracker.refresh({ signal })]) {
    const { signal } = new AbortController();
    await call(signal);
    assert.equal(getEventListeners(signal, "abort").length, 0);
    const controller = new AbortController();
    const calling = call(controller.signal);
    controller.abort();
    await assert.rejects(calling, { name: "AbortError" });
  }
});

test("an idle session hears of a PR that is recorded for it later, even after a failed send", async () => {
  const { Session } = await import(require.resolve("pr-tracker/session"));
  const session = new Session(tracker, { agent: "mine", warn() {} }, "s2", homedir());
  const sent = [];
  const waits = [];
  const wait = tracker.wait.bind(tracker);
  tracker.wait = (...given) => wait(...given).finally(() => waits.push(given));
  session.listen((text) => sent.push(text) > 1);
  while (waits.length === 0) await sleep(20);
  await tracker.record(PR, { session: "s2" });
  await goRed();
  while (sent.length < 2) await sleep(20);
  await session.end("other");
  assert.match(sent[1], FAILURE);
});

test("a watch can be aborted while GitHub hangs", async (t) => {
  const silent = createServer().listen(0, "127.0.0.1");
  t.after(() => silent.close().closeAllConnections());
  await once(silent, "listening");
  const controller = new AbortController();
  const hung = new Tracker({ stateDir, apiUrl: `http://127.0.0.1:${silent.address().port}` });
  const watching = hung.watch({ signal: controller.signal });
  const [request] = await once(silent, "request");
  controller.abort();
  await assert.rejects(watching, { name: "AbortError" });
  assert.equal(request.socket.destroyed, false);
});
