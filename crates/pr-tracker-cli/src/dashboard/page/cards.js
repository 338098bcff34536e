// A PR with its sessions, and a session with its PRs.

/** @import {Pr, Session} from "./api.js" */
/** @typedef {{previews: Map<string, object | null>, toggle: (url: string) => void}} Opened */

import { details } from "./details.js";
import { element, link, tag, time } from "./dom.js";
import { presence } from "./select.js";

const MAX_INDENT = 4;
const COPIED_MS = 2000;
const ROLES = { follows: "follows", worked_on: "worked on" };
const REVIEWS = {
  approved: ["good", "approved"],
  changes_requested: ["bad", "changes requested"],
  review_required: ["plain", "review required"],
};
/** The reasons that a badge already gives. */
const BADGED = new Set(["checks_failed", "changes_requested"]);

/**
 * @param {{pr: Pr, depth: number}} row
 * @param {Opened} opened
 */
export function prCard({ pr, depth }, opened) {
  const sessions = pr.sessions.map((session) => tag("li", sessionSummary(session, pr)));
  const card = tag(
    "article.card.pr",
    prSummary(pr, opened),
    sessions.length > 0 ? tag("ul.sessions", ...sessions) : tag("p.sessions.muted", "No session"),
    opened.previews.has(pr.url) && details(opened.previews.get(pr.url)),
  );
  card.dataset.depth = Math.min(depth, MAX_INDENT);
  return card;
}

/**
 * @param {{session: Session, work: {pr: Pr, role: string}[]}} entry
 * @param {Opened} opened
 */
export function sessionCard({ session, work }, opened) {
  const row = ({ pr, role }) =>
    tag("li", prSummary(pr, opened, role), opened.previews.has(pr.url) && details(opened.previews.get(pr.url)));
  return tag("article.card.by-session", sessionSummary(session, work[0].pr), tag("ul.prs", ...work.map(row)));
}

/** @param {Pr} pr */
function reference(pr) {
  const { host } = new URL(pr.url);
  return `${host === "github.com" ? "" : `${host}/`}${pr.repo}#${pr.number}`;
}

/**
 * @param {Pr} pr
 * @param {Opened} opened
 * @param {string} [role]
 */
function prSummary(pr, opened, role) {
  const toggle = { type: "button", ariaExpanded: opened.previews.has(pr.url), onclick: () => opened.toggle(pr.url) };
  const reason = (each) => tag(`li.${each.kind === "ready" ? "good" : each.urgent ? "bad" : "warn"}`, each.text);
  const reasons = pr.attention.filter((each) => !BADGED.has(each.kind)).map(reason);
  return tag(
    "div.summary",
    link("a.pr-link", pr.url, pr.title && tag("span.title", pr.title), tag("span.reference", reference(pr))),
    element("button.toggle", { ...toggle, ariaLabel: `Timeline of ${reference(pr)}` }, "Timeline"),
    tag("ul.badges", ...badges(pr, role).map(([tone, text]) => tag(`li.${tone}`, text))),
    reasons.length > 0 && tag("ul.reasons", ...reasons),
  );
}

/**
 * @param {Pr} pr
 * @param {string} [role]
 * @returns {[tone: string, text: string][]}
 */
function badges(pr, role) {
  const ofOpen = [
    pr.draft && ["plain", "draft"],
    pr.checks_fail > 0 && ["bad", `${pr.checks_fail} failing`],
    pr.checks_pending > 0 && ["warn", `${pr.checks_pending} running`],
    pr.checks_pass > 0 && [pr.checks_rollup === "SUCCESS" ? "good" : "plain", `${pr.checks_pass} passed`],
    REVIEWS[pr.review_state],
    pr.depth > 0 && ["plain", `stacked on ${pr.base_ref}`],
    pr.orphan && ["warn", `base ${pr.base_ref} has no known PR`],
    pr.paused && ["warn", "paused"],
    pr.stale && ["warn", "stale"],
  ];
  const standing = pr.state === "open" ? ofOpen : [[pr.state === "merged" ? "merged" : "plain", pr.state]];
  return [...standing, role && ["plain", ROLES[role]]].filter(Boolean);
}

/**
 * @param {Session} session
 * @param {Pr} pr One of its PRs.
 */
function sessionSummary(session, pr) {
  const command = resumeCommand(session, pr);
  const pane = session.pane && `${session.multiplexer} ${session.pane}`;
  const status = [presence(session), ROLES[session.role], pane].filter(Boolean).join(" · ");
  const code = element("code", { title: command }, command);
  const copy = { type: "button", title: "Copy the resume command", onclick: (event) => copyText(code, event.target) };
  return tag(
    `div.session.${presence(session).replace(" ", "-")}`,
    tag("p.name", tag("b", session.agent ?? "pane"), " ", session.session_id ?? session.pane_title),
    tag("p.muted", `${status} · `, time(session.active_at)),
    session.cwd && tag("p.muted", session.cwd),
    tag("p.resume", code, element("button.copy", copy, "Copy")),
  );
}

/**
 * Whether to go to a pane, resume or refuse is for `pr-tracker resume` to decide, when it is run.
 * @param {Session} session
 * @param {Pr} pr
 */
function resumeCommand(session, pr) {
  // Pasted into a terminal, a control character acts whatever the quotes.
  const id = [session.session_id, session.pane].find((id) => id && !/\p{Cc}/u.test(id));
  const flags = [...(pr.state === "open" ? [] : ["--all"]), ...(id ? ["--session", id] : [])];
  return ["pr-tracker", "resume", pr.url, ...flags].map(quote).join(" ");
}

/**
 * A word as sh, bash, zsh and fish all read it.
 * @param {string} word
 */
function quote(word) {
  return /^[\w%./:-][\w%./:=-]*$/.test(word) ? word : `'${word.replace(/['\\]/g, (special) => `'\\${special}'`)}'`;
}

/**
 * @param {HTMLElement} source
 * @param {HTMLElement} button
 */
async function copyText(source, button) {
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    // Only HTTPS and loopback pages have the clipboard.
    getSelection().selectAllChildren(source);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), COPIED_MS);
}
