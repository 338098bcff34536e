// The server's API, and the token that opens it.

import { recall, remember } from "./storage.js";

/**
 * @typedef {object} Session
 * @property {string | null} session_id
 * @property {string} name
 * @property {string | null} agent
 * @property {string | null} cwd
 * @property {string | null} pane
 * @property {string | null} multiplexer
 * @property {string | null} socket
 * @property {boolean} live
 * @property {boolean} listening
 * @property {number} active_at
 * @property {"follows" | "worked_on"} [role]
 *
 * @typedef {{kind: string, text: string, urgent: boolean, url: string | null}} Attention
 * @typedef {{label: string, text: string, urgent: boolean}} Problem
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
 * @property {{owner: string, reason: string, since: number, detail: string}} next_move
 * @property {string[]} also
 * @property {boolean} needs_you
 * @property {string | null} last_message
 * @property {boolean} orphan
 * @property {boolean} stale
 * @property {Session[]} sessions
 *
 * @typedef {object} State
 * @property {Pr[]} prs
 * @property {Session[]} sessions
 * @property {Attention[]} attention
 * @property {boolean} paused
 * @property {number | null} last_tick_at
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

/** @type {string | null} The link's token, until the server has judged it. */
let offered = null;

/** Moves the link's token out of the address bar, where it would be seen and shared. */
export function takeToken() {
  const given = /\btoken=(\w+)/.exec(location.hash)?.[1];
  if (!given) return;
  offered = given;
  history.replaceState(null, "", location.pathname + location.search);
}

/**
 * A link's token is remembered only once it has worked, so that an old link cannot lock out the other tabs.
 * @param {string} path
 * @param {Record<string, string>} [headers]
 * @returns {Promise<Response>}
 */
async function get(path, headers = {}) {
  const token = offered ?? recall("token");
  if (!token) throw new Refusal(401, "no token");
  const response = await fetch(path, {
    headers: { Authorization: `Bearer ${token}`, ...headers },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (response.ok || response.status === 304) {
    if (token === offered) {
      remember("token", token);
      offered = null;
    }
    return response;
  }
  // An error that is not JSON is a tunnel's, and means that the server is out of reach.
  const { error } = await response.json();
  if (response.status !== 401 || token !== offered) throw new Refusal(response.status, error);
  offered = null;
  return get(path, headers);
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
 * Why the state may be behind GitHub, the most pressing first.
 * @returns {Promise<Problem[]>}
 */
export async function fetchProblems() {
  return (await get("/api/internal/health")).json();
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
