// Usage: idle_hook.cjs WARM_UP_CALLS CALLS <PAYLOAD. Prints a call's median time, and how much the process grew.
"use strict";

const { readFileSync } = require("node:fs");
const { setImmediate: nextTurn } = require("node:timers/promises");
const { Tracker } = require("pr-tracker");

const [warmUpCalls, calls] = process.argv.slice(2).map(Number);
const payload = JSON.parse(readFileSync(0, "utf8"));
const tracker = new Tracker();
const times = new Float64Array(calls).fill(1);

async function residentBytesAfter(count) {
  for (let call = 0; call < count; call++) {
    const started = performance.now();
    await tracker.hook(payload);
    times[call] = (performance.now() - started) / 1000;
  }
  globalThis.gc();
  await nextTurn();
  return process.memoryUsage.rss();
}

async function main() {
  const before = await residentBytesAfter(warmUpCalls);
  const grown = (await residentBytesAfter(calls)) - before;
  const creation = { tool_input: { command: "gh pr create" }, tool_response: "https://github.com/a/js/pull/1" };
  await tracker.hook({ ...payload, ...creation });
  const records = (await tracker.list()).prs.some((pr) => pr.repo === "a/js");
  console.log(JSON.stringify({ median_seconds: times.sort()[calls >> 1], grown_bytes: grown, records }));
}

main();
