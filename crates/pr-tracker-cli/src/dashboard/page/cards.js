// A PR with its sessions, and a session with its PRs. Their buttons carry what they act on as their value.

/** @import {Attention, Pr, Session} from "./api.js" */
/** @import {Row, Worker} from "./select.js" */
/** @typedef {Map<string, object | null>} Previews The open timelines by their PR's URL, each null until it loads. */

import { details } from "./details.js";
import { element, keyed, link, prose, tag, time } from "./dom.js";
import { resumeCommand } from "./resume.js";
import { groupOf, presence } from "./select.js";

const MAX_INDENT = 4;
const ROLES = { worked_on: "worked on" };
const REVIEWS = {
  approved: ["good", "approved"],
  changes_requested: ["bad", "changes requested"],
  review_required: ["plain", "review required"],
};
/** The reasons whose names are not plain words, as the board has them. */
const REASONS = { broke_base: "broke base", base: "base red", parent: "stacked", auto_merge: "auto-merge" };
/** The moves that need the person although nothing is broken. */
const CALM_NEEDS = { ready: "good", behind: "warn", deferred: "warn" };

/**
 * @param {Row} row
 * @param {Previews} previews
 */
export function prCard({ pr, depth }, previews) {
  const sessions = pr.sessions.map((session) => tag("li", sessionSummary(session, pr)));
  const card = tag(
    "article.card.pr",
    prSummary(pr, previews),
    sessions.length > 0 ? tag("ul.sessions", ...sessions) : tag("p.sessions.muted", "No session"),
    previews.has(pr.url) && details(previews.get(pr.url), pr),
  );
  card.dataset.depth = Math.min(depth, MAX_INDENT);
  return card;
}

/**
 * @param {Worker} worker
 * @param {Previews} previews
 */
export function sessionCard({ session, work }, previews) {
  const row = ({ pr, role }) =>
    keyed(pr.url, tag("li", prSummary(pr, previews, role), previews.has(pr.url) && details(previews.get(pr.url), pr)));
  return tag("article.card.by-session", sessionSummary(session, work[0].pr), tag("ul.prs", ...work.map(row)));
}

/** @param {Attention} need */
export const needCard = (need) => tag(`article.card.need.${need.urgent ? "bad" : "warn"}`, need.text);

/** @param {Pr} pr */
function reference(pr) {
  const { host } = new URL(pr.url);
  return `${host === "github.com" ? "" : `${host}/`}${pr.repo}#${pr.number}`;
}

/**
 * @param {Pr} pr
 * @param {Previews} previews
 * @param {string} [role]
 */
function prSummary(pr, previews, role) {
  const toggle = { value: pr.url, ariaExpanded: previews.has(pr.url), ariaLabel: `Timeline of ${reference(pr)}` };
  return tag(
    "div.summary",
    link("a.pr-link", pr.url, pr.title && tag("span.title", pr.title), " ", tag("span.reference", reference(pr))),
    element("button.toggle", toggle, "Timeline"),
    move(pr),
    pr.last_message && element("blockquote.last-message", { title: "Its agent's last message" }, pr.last_message),
    tag("ul.also", ...pr.also.map((line) => tag("li", line))),
    tag("ul.badges", ...badges(pr, role).map(([tone, text]) => tag(`li.${tone}`, text))),
  );
}

/** @param {Pr} pr */
function move(pr) {
  const { owner, reason, since, detail } = pr.next_move;
  if (owner === "nobody") return tag("p.move", tag("b.plain", pr.state), " ", time(since));
  const tone = pr.needs_you ? (CALM_NEEDS[reason] ?? "bad") : owner === "agent" ? "busy" : "plain";
  const word = tag(`b.${tone}`, REASONS[reason] ?? reason);
  return tag("p.move", word, " ", time(since, "for %"), " · ", ...prose(detail));
}

/**
 * @param {Pr} pr
 * @param {string} [role]
 * @returns {[tone: string, text: string][]}
 */
function badges(pr, role) {
  const { owner, reason } = pr.next_move;
  const ofOpen = [
    groupOf(pr) === "you" && !["draft", "paused"].includes(reason) && ["plain", "dismissed"],
    pr.draft && reason !== "draft" && ["plain", "draft"],
    pr.checks_fail > 0 && ["bad", `${pr.checks_fail} failing`],
    pr.checks_pending > 0 && ["warn", `${pr.checks_pending} running`],
    pr.checks_pass > 0 && [pr.checks_rollup === "SUCCESS" ? "good" : "plain", `${pr.checks_pass} passed`],
    !(reason === "review" && pr.review_state === "review_required") && REVIEWS[pr.review_state],
    pr.depth > 0 && reason !== "parent" && ["plain", `stacked on ${pr.base_ref}`],
    pr.orphan && ["warn", `base ${pr.base_ref} has no known PR`],
  ];
  const ofEnded = [owner !== "nobody" && [pr.state === "merged" ? "merged" : "plain", pr.state]];
  return [...(pr.state === "open" ? ofOpen : ofEnded), ROLES[role] && ["plain", ROLES[role]]].filter(Boolean);
}

/**
 * @param {Session} session
 * @param {Pr} pr One of its PRs.
 */
function sessionSummary(session, pr) {
  const command = resumeCommand(session, pr);
  const pane = session.pane && `${session.multiplexer} ${session.pane}`;
  const status = [presence(session), ROLES[session.role], pane].filter(Boolean).join(" · ");
  const copy = { value: command, title: command, ariaLabel: `Copy the command that resumes ${session.name}` };
  return tag(
    `div.session.${presence(session).replace(" ", "-")}`,
    element("p.name", { title: session.session_id ?? "" }, session.name),
    element("button.copy", copy, "Copy resume"),
    tag("p.muted", tag("span.agent", session.agent ?? "pane"), ` · ${status} · `, time(session.active_at)),
    session.cwd && tag("p.muted", session.cwd),
  );
}
