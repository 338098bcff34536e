// Which PRs and sessions the filters leave, and in what order.

/** @import {Pr, Session, State} from "./api.js" */
/** @typedef {{state: string, presence: string, found: Set<string> | null}} Filters */
/** @typedef {{pr: Pr, depth: number}} Row */

/** @type {Record<string, (pr: Pr) => boolean>} */
const STATES = {
  open: (pr) => pr.state === "open",
  attention: (pr) => pr.attention.length > 0,
  done: (pr) => pr.state !== "open",
  all: () => true,
};

/** @param {Session} session */
export function presence(session) {
  if (session.listening) return "listening";
  return session.live ? "not listening" : "ended";
}

/** @param {Session} session */
export const sessionKey = (session) => JSON.stringify([session.session_id, session.socket, session.pane]);

/**
 * 2 if any of the PRs is broken, 1 if any needs a look, else 0.
 * @param {Pr[]} prs
 */
function urgency(prs) {
  const reasons = prs.flatMap((pr) => pr.attention);
  return reasons.some((reason) => reason.urgent) ? 2 : Math.min(reasons.length, 1);
}

/** @type {(pr: Pr, filters: Filters) => boolean} */
const admitsPr = (pr, filters) => STATES[filters.state](pr) && (filters.found?.has(pr.url) ?? true);

/** @type {(session: Session, filters: Filters) => boolean} */
const admitsSession = (session, filters) => ["any", presence(session)].includes(filters.presence);

/**
 * The PRs in their stacks, the most urgent stack first. A row's depth counts only the ancestors that are shown.
 * @param {State} state
 * @param {Filters} filters
 * @returns {{rows: Row[], urgency: number}[]}
 */
export function selectStacks(state, filters) {
  const stacks = [];
  const isShownAtDepth = [];
  for (const pr of state.prs) {
    if (pr.depth === 0) stacks.push([]);
    const hasSession = filters.presence === "any" || pr.sessions.some((session) => admitsSession(session, filters));
    isShownAtDepth[pr.depth] = hasSession && admitsPr(pr, filters);
    const depth = isShownAtDepth.slice(0, pr.depth).filter(Boolean).length;
    if (isShownAtDepth[pr.depth]) stacks.at(-1).push({ pr, depth });
  }
  return stacks
    .filter((rows) => rows.length > 0)
    .map((rows) => ({ rows, urgency: urgency(rows.map((row) => row.pr)) }))
    .sort((a, b) => b.urgency - a.urgency);
}

/**
 * The sessions with their PRs, the most urgent first and then the most recently active.
 * @param {State} state
 * @param {Filters} filters
 * @returns {{session: Session, work: {pr: Pr, role: string}[], urgency: number}[]}
 */
export function selectSessions(state, filters) {
  const work = new Map(state.sessions.map((session) => [sessionKey(session), []]));
  for (const pr of state.prs.filter((pr) => admitsPr(pr, filters))) {
    for (const session of pr.sessions) work.get(sessionKey(session)).push({ pr, role: session.role });
  }
  return state.sessions
    .map((session) => ({ session, work: work.get(sessionKey(session)) }))
    .filter((entry) => entry.work.length > 0 && admitsSession(entry.session, filters))
    .map(({ session, work }) => ({
      session,
      work: work.sort((a, b) => urgency([b.pr]) - urgency([a.pr])),
      urgency: urgency(work.map(({ pr }) => pr)),
    }))
    .sort((a, b) => b.urgency - a.urgency);
}
