// Checked by tsc, and never run: the declarations accept what works, and refuse what does not.
import type { EventKind } from "../../../crates/pr-tracker-node/index.mjs";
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
