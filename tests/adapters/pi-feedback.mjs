// The feedback watch's scheduler, with a stand-in for Pi and a pretend clock.
import assert from "node:assert/strict";
import { test } from "node:test";

import { load } from "./world.mjs";

const { default: extension } = await load("hosts/pi.mjs");

/** Pi at nine in the morning. */
function startPi(t, { tools = [], hasUI = true } = {}) {
  t.mock.timers.enable({ apis: ["setTimeout", "Date"], now: new Date(2030, 0, 7, 9).getTime() });
  const [handlers, registered] = [[], new Map()];
  const pi = { sent: [], notices: [], isIdle: true, wait: (seconds) => t.mock.timers.tick(seconds * 1000) };
  const ctx = { hasUI, isIdle: () => pi.isIdle, ui: { notify: (notice) => pi.notices.push(notice) } };
  extension({
    on: (name, handler) => handlers.push([name, handler]),
    registerCommand: () => {},
    registerTool: (tool) => registered.set(tool.name, tool),
    getActiveTools: () => tools,
    sendMessage: ({ content }, { triggerTurn }) => triggerTurn && pi.sent.push(content),
  });
  pi.emit = (type) => Promise.all(handlers.filter(([name]) => name === type).map(([, handle]) => handle({}, ctx)));
  pi.call = async (action, more) => {
    const result = await registered.get("feedback_schedule").execute("1", { action, ...more }, null, null, ctx);
    return result.content[0].text;
  };
  /** Insists that exactly one tick comes, at the end of that wait. */
  pi.ticksAfter = (seconds) => {
    pi.sent.length = 0;
    pi.wait(seconds - 1);
    assert.equal(pi.sent.length, 0);
    pi.wait(1);
    assert.equal(pi.sent.length, 1);
  };
  return pi;
}

test("an adaptive watch ticks after a minute, then at the pace it is given, and retries a tick that gave none", async (t) => {
  const pi = startPi(t);
  await pi.call("start");
  pi.ticksAfter(60);
  assert.match(pi.sent[0], /watch-pr-feedback skill with the arguments: tick read-only 18\n/);
  await pi.call("next", { seconds: 180 });
  await pi.emit("agent_settled");
  pi.ticksAfter(180);
  await pi.emit("agent_settled");
  pi.ticksAfter(600);
  await pi.call("next", { seconds: 1 });
  pi.ticksAfter(60);
});

test("a fixed watch keeps its interval, and waits for an idle Pi", async (t) => {
  const pi = startPi(t);
  await pi.call("start", { interval_minutes: 10, session: true, stop_hour: 17 });
  pi.ticksAfter(600);
  assert.match(pi.sent.pop(), /tick read-only session 10m 17\n/);
  await pi.call("next", { seconds: 180 });
  pi.isIdle = false;
  pi.wait(600);
  assert.deepEqual(pi.sent, []);
  pi.isIdle = true;
  pi.ticksAfter(5);
});

test("an open question pauses an attended watch until it is answered", async (t) => {
  const pi = startPi(t);
  await pi.call("start", { attended: true });
  pi.ticksAfter(60);
  await pi.emit("agent_settled");
  pi.wait(7200);
  assert.equal(pi.sent.length, 1);
  assert.match(await pi.call("status"), /paused: attended/);
  await pi.call("next", { seconds: 180 });
  pi.ticksAfter(180);
});

test("a watch ends when told, with its session, and at the stop hour", async (t) => {
  const pi = startPi(t);
  for (const end of [() => pi.call("stop"), () => pi.emit("session_shutdown")]) {
    await pi.call("start");
    await end();
    pi.wait(120);
  }
  await pi.call("start", { stop_hour: 10 });
  assert.match(await pi.call("next", { seconds: 3600 }), /has ended/);
  pi.wait(7200);
  assert.deepEqual([pi.sent, pi.notices.length], [[], 1]);
  await assert.rejects(pi.call("start", { stop_hour: 10 }), /past 10:00/);
  await pi.call("start");
  await assert.rejects(pi.call("start"), /Stop it before/);
});

test("it leaves the job to watch_loop", (t) =>
  assert.rejects(startPi(t, { tools: ["watch_loop"] }).call("start"), /Use watch_loop/));

test("it does not start where Pi is about to exit", (t) =>
  assert.rejects(startPi(t, { hasUI: false }).call("start"), /Run one tick/));
