// Drives `pr-tracker mcp` with the official MCP client, which checks every message and result against its schema.
import assert from "node:assert/strict";
import { createRequire } from "node:module";

const require = createRequire("/mnt/hosts/");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { PR_URL, PR_TRACKER_GITHUB_API_URL, REVIEW } = process.env;

const client = new Client({ name: "official", version: "1" });
const pushed = new Promise((resolve) => (client.fallbackNotificationHandler = resolve));
client.onerror = assert.ifError;
await client.connect(new StdioClientTransport({ command: "pr-tracker", args: ["mcp"], env: process.env }));
const uncalled = new Set((await client.listTools()).tools.map(({ name }) => name));

async function call(name, input = {}) {
  const result = await client.callTool({ name, arguments: input });
  assert.ok(!result.isError, JSON.stringify(result));
  uncalled.delete(name);
  return result.structuredContent;
}

assert.equal((await client.callTool({ name: "subscribe", arguments: { pr: "--web" } })).isError, true);
assert.equal((await call("subscribe", { pr: "1" })).baseline.url, PR_URL);
assert.equal((await call("subscriptions")).prs[0].url, PR_URL);
assert.equal((await call("who", { query: "app#1" })).matches[0].live, true);

const reviews = [{ author: "ann", state: "changes_requested", body: REVIEW }];
const body = JSON.stringify({ repo: "acme/app", number: 1, reviews });
await fetch(`${PR_TRACKER_GITHUB_API_URL}/_sim/prs`, { method: "POST", body });
assert.equal((await pushed).method, "notifications/claude/channel");
assert.ok((await call("pending_events")).message.includes(REVIEW));
assert.equal((await call("show", { pr: PR_URL })).review_state, "changes_requested");

const [{ identity }] = (await call("feedback_tick", { attended: true })).queue;
assert.equal((await call("feedback_list")).records[0].identity, identity);
assert.equal((await call("feedback_show", { identity })).record.body, REVIEW);
assert.deepEqual((await call("feedback_status")).pending, [identity]);
assert.deepEqual((await call("feedback_ack")).acknowledged, [identity]);
assert.equal((await call("feedback_reset")).forgotten, 1);

const checks = [{ name: "test", conclusion: "failure", log: "##[error]boom" }];
const failing = JSON.stringify({ repo: "acme/app", number: 1, checks });
await fetch(`${PR_TRACKER_GITHUB_API_URL}/_sim/prs`, { method: "POST", body: failing });
assert.match((await call("check_log", { pr: PR_URL, check: "test" })).lines.join(), /boom/);

await call("defer", { pr: PR_URL, text: "I need your decision" });
assert.equal((await call("unsubscribe", { pr: PR_URL })).was_tracked, true);
assert.deepEqual([...uncalled], []);
await client.close();
