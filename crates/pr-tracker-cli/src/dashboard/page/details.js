// What opens under a PR: its checks, open feedback and timeline.

/** @import {Pr} from "./api.js" */

import { element, keyed, link, prose, tag, time } from "./dom.js";

const CHECK_TONES = {
  failed: "bad",
  cancelled: "bad",
  blocked: "warn",
  missing: "warn",
  pending: "warn",
  passed: "good",
};
/** What became of an event that woke nobody, as the words before its session's name. */
const FATES = {
  queued: "waiting for",
  delivered: "told to",
  drained: "read by",
  flushed: "cleared before it reached",
  withdrawn: "taken back before it reached",
  suppressed: "not sent to",
  dropped: "dropped before it reached",
};

/**
 * @param {{error?: string, detail?: object, events?: object[]} | null} preview Null at first.
 * @param {Pr} pr
 */
export function details(preview, pr) {
  if (!preview || preview.error) return tag("div.details", tag("p.muted", preview?.error ?? "Loading"));
  const { detail, events } = preview;
  const section = (heading, rows) =>
    rows?.length > 0 &&
    keyed(heading, tag(`section.${heading.toLowerCase()}`, tag("h3", heading), tag("ul", ...rows)));
  const timeline = events.map((entry) => event(entry, pr)).reverse();
  return tag(
    "div.details",
    tag("p.muted", detail ? `${detail.author} · ${detail.head_ref} → ${detail.base_ref}` : "Not read from GitHub yet"),
    section("Checks", detail?.checks.map(check)),
    section("Feedback", detail?.feedback?.map(feedback)),
    section("Timeline", timeline.length > 0 ? timeline : [tag("li.muted", "No events yet")]),
  );
}

/**
 * Text from GitHub, in a box that the keyboard can scroll.
 * @param {string} name
 * @param {string} text
 */
const quote = (name, text) => element(`${name}.quote`, { tabIndex: 0 }, text);

/**
 * @param {Record<string, any>} entry An event, as `log --json` gives it.
 * @param {Pr} pr
 */
function event(entry, pr) {
  const session = pr.sessions.find((each) => each.session_id === entry.session_id);
  const tone = entry.woke ? "good" : entry.status === "queued" ? "warn" : "plain";
  const fate = tag(`b.${tone}`, entry.woke ? "woke" : (FATES[entry.status] ?? entry.status));
  const isSent = ["queued", "delivered", "drained"].includes(entry.status);
  const why = entry.reason && !entry.woke ? prose(`${isSent ? ", with no wake" : ""}: ${entry.reason}`) : [];
  const name = session?.name ?? entry.session_id;
  const row = tag(
    "li",
    tag("p", entry.detail),
    tag("p.muted", time(entry.created_at), " · ", fate, ` ${name}`, ...why),
    entry.evidence.length > 0 && tag("details", tag("summary", "Evidence"), quote("pre", entry.evidence.join("\n"))),
  );
  return keyed(entry.id, row);
}

/** @param {Record<string, any>} run A check, as `show --json` gives it. */
function check(run) {
  const basis = run.verdict !== "own" && run.basis;
  const notes = [run.required && "required", run.reason ?? basis, run.step].filter(Boolean);
  const state = tag(`b.${CHECK_TONES[run.state] ?? "plain"}`, run.state);
  const row = tag(
    "li",
    tag("p", state, " ", link("a", run.url, run.name), tag("span.muted", ...notes.map((note) => ` · ${note}`))),
    run.evidence.length > 0 && quote("pre", run.evidence.join("\n")),
  );
  return keyed(run.name, row);
}

/** @param {{author: string, url: string, path?: string, line?: number, body?: string}} item */
function feedback(item) {
  const place = item.path && tag("span.muted", ` · ${[item.path, item.line].filter(Boolean).join(":")}`);
  const body = item.body && quote("blockquote", item.body);
  return keyed(item.url, tag("li", tag("p", link("a", item.url, item.author), place), body));
}
