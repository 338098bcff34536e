// What the adapters' tests share: the installed package, a ledger for each test, and the simulated GitHub.
import { mkdtempSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";

const index = createRequire(import.meta.url).resolve("pr-tracker");
export const load = (path) => import(new URL(path, pathToFileURL(index)));
const { Tracker } = await load("index.mjs");

let lastNumber = 0;

/** A new ledger, which an adapter that starts after this uses too, and a pull request whose check is running. */
export async function world() {
  process.env.PR_TRACKER_STATE_DIR = mkdtempSync(join(homedir(), "state-"));
  const [tracker, number] = [new Tracker(), ++lastNumber];
  const github = async (fields) => {
    const body = JSON.stringify({ repo: "acme/web", number, ...fields });
    const response = await fetch(`${process.env.PR_TRACKER_GITHUB_API_URL}/_sim/prs`, { method: "POST", body });
    if (!response.ok) throw new Error(await response.text());
  };
  await github({ title: "Fix it", checks: [{ name: "test" }] });
  return {
    tracker,
    url: `https://github.com/acme/web/pull/${number}`,
    fail: async (name = "test", more = {}) => {
      await github({ checks: [{ name, conclusion: "failure" }], ...more });
      await tracker.refresh({ force: true });
    },
    pending: async () => (await tracker.status()).pending_events,
    listens: async () => (await tracker.status()).sessions.some(({ listening }) => listening),
  };
}

export async function eventually(condition) {
  for (const deadline = Date.now() + 40_000; !(await condition()); await sleep(25)) {
    if (Date.now() > deadline) throw new Error(`never came true: ${condition}`);
  }
}
