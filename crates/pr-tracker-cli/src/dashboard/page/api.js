// The server's API, and the token that opens it.

/**
 * @typedef {object} Session
 * @property {string | null} session_id
 * @property {string | null} agent
 * @property {string | null} cwd
 * @property {string | null} pane
 * @property {string | null} pane_title
 * @property {string | null} multiplexer
 * @property {string | null} socket
 * @property {boolean} live
 * @property {boolean} listening
 * @property {number} active_at
 * @property {"follows" | "worked_on"} [role]
 *
 * @typedef {{kind: string, text: string, urgent: boolean}} Concern
 *
 * @typedef {object} Pr
 * @property {string} url
 * @property {string} repo
 * @property {number} number
 * @property {string | null} title
 * @property {"open" | "merged" | "closed"} state
 * @property {boolean} draft
 * @property {string | null} base_ref
 * @property {number} depth
 * @property {string | null} checks_rollup
 * @property {number} checks_pass
 * @property {number} checks_fail
 * @property {number} checks_pending
 * @property {string | null} review_state
 * @property {Concern[]} attention
 * @property {boolean} orphan
 * @property {boolean} stale
 * @property {boolean} paused
 * @property {Session[]} sessions
 *
 * @typedef {{prs: Pr[], sessions: Session[], notices: Concern[], paused: boolean, last_tick_at: number | null}} State
 */

const TIMEOUT_MS = 8000;

/** The server answered, and said no. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * Reads or writes a remembered value. A browser may be set to refuse storage.
 * @param {"sessionStorage" | "localStorage"} storage
 * @param {string} key
 * @param {string} [value]
 * @returns {string | null}
 */
export function remember(storage, key, value) {
  try {
    if (value) window[storage].setItem(key, value);
    return window[storage].getItem(key);
  } catch {
    return value ?? null;
  }
}

let token = remember("sessionStorage", "token");

/** Moves the link's token out of the address bar, where it would be seen and shared. */
export function takeToken() {
  const given = /\btoken=(\w+)/.exec(location.hash)?.[1];
  if (!given) return;
  token = remember("sessionStorage", "token", given);
  history.replaceState(null, "", location.pathname);
}

/**
 * @param {string} path
 * @param {Record<string, string>} [headers]
 */
async function get(path, headers = {}) {
  if (!token) throw new Refusal(401, "no token");
  const response = await fetch(path, {
    headers: { Authorization: `Bearer ${token}`, ...headers },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (response.ok || response.status === 304) return response;
  // An error that is not JSON is a tunnel's, and means that the server is out of reach.
  throw new Refusal(response.status, (await response.json()).error);
}

/**
 * The state and its tag, or null if `tag` still stands for it.
 * @param {string | null} tag
 * @returns {Promise<{state: State, tag: string | null} | null>}
 */
export async function fetchState(tag) {
  const response = await get("/api/state", tag ? { "If-None-Match": tag } : {});
  return response.status === 304 ? null : { state: await response.json(), tag: response.headers.get("ETag") };
}

/**
 * The URLs of the PRs that `query` finds. The server searches, so that the page agrees with `who`.
 * @param {string} query
 * @returns {Promise<Set<string>>}
 */
export async function search(query) {
  return new Set((await (await get(`/api/internal/search?${new URLSearchParams({ q: query })}`)).json()).urls);
}

/** @param {string} url */
export async function fetchPreview(url) {
  return (await get(`/api/internal/preview?${new URLSearchParams({ url })}`)).json();
}
