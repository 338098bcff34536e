// Which PRs and sessions the filters leave, in which group, and in what order.

/** @import {Pr, Session, State} from "./api.js" */

/**
 * @typedef {object} Filters
 * @property {string} state
 * @property {string} presence
 * @property {Set<string> | null} found
 * @property {string} searched The text that found them.
 * @property {Set<string>} [pinned] PRs that are shown whatever becomes of them.
 *
 * @typedef {{pr: Pr, depth: number}} Row
 * @typedef {{session: Session, work: {pr: Pr, role: string}[]}} Worker
 */

/** The heading of each group, in order. Most are an owner of the next move. */
export const GROUPS = {
  needs_you: "Needs you",
  you: "Yours, set aside",
  agent: "With an agent",
  other_pr: "Waiting for another PR",
  ci: "Waiting for checks",
  reviewer: "Waiting for a reviewer",
  merge: "Waiting to merge",
  unfollowed: "Only worked on",
  nobody: "Merged or closed",
};
const ORDER = Object.keys(GROUPS);

/** @type {Record<string, (pr: Pr) => boolean>} */
const STATES = {
  // A merge that broke the base, or whose checks still run, is not over.
  open: (pr) => pr.state === "open" || pr.next_move.owner !== "nobody",
  attention: (pr) => pr.needs_you,
  done: (pr) => pr.state !== "open",
  all: () => true,
};

/** @param {Pr} pr */
export function groupOf(pr) {
  if (pr.needs_you) return "needs_you";
  const { owner } = pr.next_move;
  return owner !== "nobody" && pr.sessions[0]?.role === "worked_on" ? "unfollowed" : owner;
}

/** @param {Session} session */
export function presence(session) {
  if (session.listening) return "listening";
  return session.live ? "not listening" : "ended";
}

/** @param {Session} session */
export const sessionKey = (session) => JSON.stringify([session.session_id, session.socket, session.pane]);

/**
 * Orders PRs by group, and then the longest wait first, or the latest to end.
 * @type {(a: Pr, b: Pr) => number}
 */
function byTurn(a, b) {
  const direction = groupOf(a) === "nobody" ? -1 : 1;
  return ORDER.indexOf(groupOf(a)) - ORDER.indexOf(groupOf(b)) || direction * (a.next_move.since - b.next_move.since);
}

/** @type {(pr: Pr, filters: Filters) => boolean} */
const admitsPr = (pr, filters) => STATES[filters.state](pr) && (filters.found?.has(pr.url) ?? true);

/** @type {(session: Session, filters: Filters) => boolean} */
const admitsSession = (session, filters) => ["any", presence(session)].includes(filters.presence);

/**
 * The PRs in order. A child is indented under its parent only if that is shown in the same group.
 * @param {State} state
 * @param {Filters} filters
 * @returns {Row[]}
 */
export function selectPrs(state, filters) {
  const stacks = [];
  /** @type {({row: Row, stack: Row[]} | null)[]} The latest PR at each depth, if it is shown. */
  const ancestors = [];
  for (const pr of state.prs) {
    const hasSession = filters.presence === "any" || pr.sessions.some((session) => admitsSession(session, filters));
    ancestors[pr.depth] = null;
    if (!filters.pinned?.has(pr.url) && !(hasSession && admitsPr(pr, filters))) continue;
    const parent = ancestors[pr.depth - 1];
    const isUnderParent = parent && groupOf(parent.row.pr) === groupOf(pr);
    const [stack, depth] = isUnderParent ? [parent.stack, parent.row.depth + 1] : [[], 0];
    if (!isUnderParent) stacks.push(stack);
    stack.push({ pr, depth });
    ancestors[pr.depth] = { row: stack.at(-1), stack };
  }
  return stacks.sort((a, b) => byTurn(a[0].pr, b[0].pr)).flat();
}

/**
 * The sessions with their PRs, in the order of each one's most pressing PR, which comes first in its work.
 * @param {State} state
 * @param {Filters} filters
 * @returns {Worker[]}
 */
export function selectSessions(state, filters) {
  const workers = new Map(state.sessions.map((session) => [sessionKey(session), { session, work: [] }]));
  for (const pr of state.prs.toSorted(byTurn)) {
    for (const session of pr.sessions) {
      const isShown = filters.pinned?.has(pr.url) || (admitsPr(pr, filters) && admitsSession(session, filters));
      if (isShown) workers.get(sessionKey(session)).work.push({ pr, role: session.role });
    }
  }
  return [...workers.values()].filter(({ work }) => work.length > 0).sort((a, b) => byTurn(a.work[0].pr, b.work[0].pr));
}

/**
 * What needs the person and is about no one PR, such as a broken base.
 * @param {State} state
 * @param {Filters} filters
 */
export function selectNeeds(state, filters) {
  const isNarrowed = filters.found || filters.state === "done" || filters.presence !== "any";
  return isNarrowed ? [] : state.attention.filter((need) => !need.url);
}
