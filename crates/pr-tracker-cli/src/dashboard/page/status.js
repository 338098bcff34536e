// How current the page is: the word in its corner, and the notices that say why.

/** @import {Problem, State} from "./api.js" */

import { Refusal } from "./api.js";
import { ago, count, prose, setText, tag } from "./dom.js";
import { reconcile } from "./patch.js";

/**
 * @typedef {object} Connection
 * @property {Error | null} trouble Why the last request failed, if it did.
 * @property {number} heardAt When the server last answered, in Unix seconds.
 * @property {Problem[]} problems
 */

/**
 * @param {State | null} state
 * @param {Connection} connection
 */
export function drawStatus(state, { trouble, heardAt, problems }) {
  const all = trouble ? [cutOff(trouble, state && heardAt)] : [...problems, ...problemsOf(state, problems)];
  const tone = (problem) => (problem.urgent ? "bad" : "warn");
  const corner = document.getElementById("connection");
  corner.className = all.length > 0 ? tone(all[0]) : "good";
  setText(corner, all[0]?.label ?? "Live");
  const notice = (problem, place) => ({
    key: String(place),
    data: problem,
    draw: () => tag(`p.notice.${tone(problem)}`, ...prose(problem.text)),
  });
  reconcile(document.getElementById("notices"), all.map(notice));
}

/**
 * @param {Error} trouble
 * @param {number | null} heardAt
 * @returns {Problem}
 */
function cutOff(trouble, heardAt) {
  const isLocked = trouble.status === 401;
  const cause = isLocked
    ? "This page has no valid token. Open the link that `pr-tracker serve` printed."
    : `Cut off: ${trouble instanceof Refusal ? trouble.message : "`pr-tracker serve` does not answer"}. Trying again.`;
  const text = heardAt ? `${cause} What you see is from ${ago(heardAt)}.` : cause;
  return { label: isLocked ? "No token" : "Cut off", text, urgent: true };
}

/**
 * @param {State} state
 * @param {Problem[]} known The server's, which account for stale PRs.
 * @returns {Problem[]}
 */
function problemsOf(state, known) {
  const stale = known.length > 0 ? 0 : state.prs.filter((pr) => pr.stale).length;
  const lastRead = state.last_tick_at ? `GitHub was last read ${ago(state.last_tick_at)}` : "GitHub has not been read";
  const staleText = `${count(stale, "pull request")} may be out of date. ${lastRead}; run \`pr-tracker doctor\`.`;
  return [
    stale > 0 && { label: "Stale", text: staleText, urgent: false },
    state.paused && { label: "Paused", text: "All news is paused, until `pr-tracker unpause`.", urgent: false },
  ].filter(Boolean);
}
