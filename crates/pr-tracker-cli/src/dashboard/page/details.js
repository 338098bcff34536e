// What opens under a PR: its timeline, checks and open feedback.

import { link, tag, time } from "./dom.js";

const CHECK_TONES = {
  failed: "bad",
  cancelled: "bad",
  blocked: "warn",
  missing: "warn",
  pending: "warn",
  passed: "good",
};

/** @param {{error?: string, problem?: string, detail?: object, events?: object[]} | null} preview Null at first. */
export function details(preview) {
  if (!preview || preview.error) return tag("div.details", tag("p.muted", preview?.error ?? "Loading"));
  const { detail, events, problem } = preview;
  const section = (heading, rows) => rows?.length > 0 && tag("section", tag("h3", heading), tag("ul", ...rows));
  const timeline = events.length > 0 ? events.map(event).reverse() : [tag("li.muted", "No events yet")];
  return tag(
    "div.details",
    tag("p.muted", detail ? `${detail.author} · ${detail.head_ref} → ${detail.base_ref}` : "Not read from GitHub yet"),
    problem && tag("p.bad", `The last read failed: ${problem}`),
    section("Timeline", timeline),
    section("Checks", detail?.checks.map(check)),
    section("Feedback", detail?.feedback?.map(feedback)),
  );
}

/** @param {Record<string, any>} entry An event, as `log --json` gives it. */
function event(entry) {
  const fate = entry.woke ? tag("b.good", "woke") : tag(entry.status === "queued" ? "b.warn" : "b", `${entry.status}:`);
  const why = entry.reason && !entry.woke && ` (${entry.reason})`;
  return tag(
    "li",
    tag("p", entry.detail),
    tag("p.muted", time(entry.created_at), " · ", fate, ` ${entry.session_id}`, why),
  );
}

/** @param {Record<string, any>} run A check, as `show --json` gives it. */
function check(run) {
  const notes = [run.required && "required", run.reason, run.step].filter(Boolean).map((note) => ` · ${note}`);
  const state = tag(`b.${CHECK_TONES[run.state] ?? "muted"}`, run.state);
  return tag(
    "li",
    tag("p", state, " ", link("a", run.url, run.name), tag("span.muted", ...notes)),
    run.evidence.length > 0 && tag("pre", run.evidence.join("\n")),
  );
}

/** @param {{author: string, url: string, path?: string, line?: number, body?: string}} item */
function feedback(item) {
  const place = item.path && tag("span.muted", ` · ${[item.path, item.line].filter(Boolean).join(":")}`);
  return tag("li", tag("p", link("a", item.url, item.author), place), item.body && tag("blockquote", item.body));
}
