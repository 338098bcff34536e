// Checked by tsc, and never run: the declarations accept what works, and refuse what does not.
import type { EventKind, HookPayload } from "../../../crates/pr-tracker-node/index.mjs";
import { PrTrackerError, Tracker, diffEvents, groupStacks } from "../../../crates/pr-tracker-node/index.mjs";

const tracker = new Tracker({ settings: { notify: { wake: false }, repos: { "acme/web": { checks: { ignore: ["codecov/*"] } } } } });
const detail = await tracker.show("acme/web#7");
const events = diffEvents(detail, { url: detail.url, checks: [{ name: "test" }] });
export const kinds: EventKind[] = [...events.map((event) => event.kind), "one_that_a_later_version_adds"];
export const depth: number = groupStacks((await tracker.list()).prs)[0].depth;
export const context: string | null | undefined = (await tracker.hook({}))?.hookSpecificOutput?.additionalContext;
export const isLimit = (error: unknown) => error instanceof PrTrackerError && error.code === "rate_limited";

// @ts-expect-error There may be no claim.
await tracker.acknowledge(await tracker.wait({}));
// @ts-expect-error There is no such mode.
await tracker.hook({}, { mode: "later" });
// @ts-expect-error Results keep the command's keys.
export const branch = detail.headRef;

for await (const event of tracker.events({ kinds: ["checks_failed", "feedback"] })) {
  if (event.kind === "checks_failed") event.data.checks[0].causes satisfies string[];
  if (event.kind === "unknown") event.data.name satisfies string;
  // @ts-expect-error Only a comment has an author.
  if (event.kind === "merged") console.log(event.data.author);
  // @ts-expect-error There is no such kind.
  if (event.kind === "check_failed") break;
}
// @ts-expect-error There is no such kind.
tracker.events({ kinds: "check_failed" });

await tracker.hook({ session_id: "s1", hook_event_name: "Stop" } satisfies HookPayload);
// @ts-expect-error A payload keeps the hook's keys.
export const payload: HookPayload = { sessionId: "s1" };
