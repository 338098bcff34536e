import type * as types from "./types.js";

export type * from "./types.js";

/** A hook's input, as an object or as JSON. */
export type Payload = object | string | Uint8Array;

export interface TrackerOptions {
  /** The folder that holds the ledger. */
  stateDir?: string;
  /** The settings file, which is read at each call. */
  settingsPath?: string;
  /** Settings to use instead of any file, with the sections and keys of `settings.toml`. */
  settings?: Record<string, Record<string, unknown>>;
  /** The token, in place of `GH_TOKEN`. */
  token?: string;
  /**
   * Gives the token for a host, in place of every other source. It is asked again after five minutes, and at once when
   * GitHub refuses its token. It has thirty seconds, and must not call the tracker.
   */
  tokenProvider?: (host: string) => string | Promise<string>;
  /** Replaces the root of github.com's API. Plain HTTP is accepted for loopback only. */
  apiUrl?: string;
  /** The `pr-tracker` that `refresh.autostart` runs; by default this package's own. */
  executable?: string;
  /** Whether what is not given comes from the environment, as it does for the command. By default it does. */
  environment?: boolean;
}

export interface HookOptions {
  /** Labels a new session, and decides how a turn is continued. By default the payload decides. */
  agent?: string;
  /** What to do. By default the payload decides. */
  mode?: "auto" | "post-bash" | "post-mcp" | "post-tool" | "prompt" | "stop" | "guard";
}

export interface WaitOptions {
  /** The agent. By default the payload decides. */
  agent?: string;
  /** For how many milliseconds, or `Infinity`; by default nine minutes. */
  timeout?: number;
  /** Rejects the wait with the signal's reason. The events stay queued. */
  signal?: AbortSignal;
  /** Wait even where Claude Code says that nobody attends the session. */
  unattended?: boolean;
  /** Wake Codex through `codex queue` instead, and claim nothing. */
  queue?: boolean;
}

export interface EventsOptions {
  /** Start after the change with this cursor, or with `now` after the latest; by default with the oldest. */
  after?: string;
  /** At the end, wait for more. */
  follow?: boolean;
  /** Only this session's events, and so no next move. */
  session?: string;
  /** Only these kinds; by default all. */
  kinds?: types.StreamEventKind | readonly types.StreamEventKind[];
  /** Ends the iteration with the signal's reason. */
  signal?: AbortSignal;
}

export interface WaitUntilOptions {
  /** What to wait for; by default green. */
  until?: "green" | "ready" | "merged";
  /** For how many milliseconds; by default without end. */
  timeout?: number;
  /** The checkout; by default the process's folder. */
  cwd?: string;
  /** Rejects the wait with the signal's reason. */
  signal?: AbortSignal;
}

export interface SessionOptions {
  /** The session; by default the environment's. */
  session?: string;
  /** The checkout; by default the process's folder. */
  cwd?: string;
}

/**
 * Records pull requests, watches them on GitHub, and hands their news to agent sessions. No method blocks.
 *
 * A `session` that is left out is the environment's, unless the method says otherwise.
 * A `reference` is a URL, `[OWNER/]REPO#7`, a number or a branch; an empty one is the current branch's PR.
 */
export class Tracker {
  constructor(options?: TrackerOptions);

  /** Handles one hook payload, and gives the host's reply if there is one. Its events count as delivered. */
  hook(payload: Payload, options?: HookOptions): Promise<types.HookReply | null>;
  /** As `hook`, but the events are only claimed: `acknowledge` or `release` the result. */
  claimHook(payload: Payload, options?: HookOptions): Promise<types.Claim | null>;
  /** Claims all that is queued once there is news worth waking for; null at the time-out, or with nothing to await. */
  wait(payload: Payload, options?: WaitOptions): Promise<types.Claim | null>;
  /** As `wait`, by a session's id; `end` says why there is no claim. While no watcher runs, it refreshes by itself. */
  waitSession(session?: string, options?: { timeout?: number; signal?: AbortSignal }): Promise<types.SessionWait>;
  /** Claims a session's pending events for fifteen seconds: `acknowledge` or `release` the result. */
  claim(session?: string): Promise<types.Claim | null>;
  /** Marks a claim's events delivered. Call it once the host has the text. */
  acknowledge(claim: types.Claim): Promise<void>;
  /** Holds a claim for fifteen seconds from now, and says whether it still had an event. */
  extend(claim: types.Claim): Promise<boolean>;
  /** Puts a claim's events back in the queue. */
  release(claim: types.Claim): Promise<void>;
  /** A session's pending events, which stay queued. */
  peek(session?: string): Promise<string | null>;
  /** A session's pending events, which then count as delivered. */
  drain(session?: string): Promise<string | null>;
  /** Discards a session's pending events, or with `allSessions` every session's, and gives their number. */
  flush(session?: string | null, options?: { allSessions?: boolean }): Promise<number>;

  /** Attaches these PRs, and any linked in `text`, to a session as if it had opened them. It works offline. */
  record(
    urls: string | readonly string[],
    options?: SessionOptions & { text?: string; source?: string; agent?: string; wakeOnGreen?: boolean },
  ): Promise<string[]>;
  /** Attaches any PR to a session, or with `noSession` only watches it, and reads it now as the baseline. */
  adopt(
    reference?: string,
    options?: SessionOptions & { wakeOnGreen?: boolean; noSession?: boolean },
  ): Promise<types.Adopted>;
  /** Watches all the user's open PRs with no session, so that discovery can hand each to an agent. */
  adoptMine(): Promise<types.AdoptedMine>;
  /** Detaches a PR from a session, or with `allSessions` forgets it. */
  untrack(reference?: string, options?: SessionOptions & { allSessions?: boolean }): Promise<types.Untracked>;
  /** Ends all of a session's watches, and gives the PRs. */
  untrackAll(session?: string): Promise<string[]>;
  /** The tracked PRs, each child under its parent: by default those of `session`, or else all open ones. */
  list(options?: { scope?: "open" | "all" | "session"; session?: string }): Promise<types.Listing>;
  /** Reads a PR from GitHub now. */
  show(reference?: string, options?: { cwd?: string; comments?: boolean; signal?: AbortSignal }): Promise<types.PrDetail>;
  /** Reads some 200 lines around a check's failure from GitHub now. */
  checkLog(reference: string, check: string, options?: { cwd?: string; signal?: AbortSignal }): Promise<types.CheckLog>;
  /** Every comment, review and annotation of these PRs, by default the session's. It marks none as seen. */
  feedbackList(
    references?: string | readonly string[],
    options?: SessionOptions & { mine?: boolean },
  ): Promise<types.FeedbackList>;
  /** One record, by any of its ids, with its whole text and thread; `stale` if it no longer has `updateKey`. */
  feedbackShow(identity: string, options?: { updateKey?: string; session?: string }): Promise<types.FeedbackShown>;
  /** Up to twenty records that the session has not seen, from its open PRs or with `mine` all the user's. */
  feedbackTick(
    options?: SessionOptions & { mine?: boolean; attended?: boolean; recheck?: boolean },
  ): Promise<types.FeedbackTick>;
  /**
   * Keeps records, by default all that are pending, out of the queue until they are edited. It is about the text that
   * a tick last showed, or for a single record the one that `updateKey` names.
   */
  feedbackAck(
    identities?: string | readonly string[],
    options?: { outcome?: string; updateKey?: string; session?: string },
  ): Promise<types.FeedbackAcked>;
  /** Forgets what the session has seen, so that its next tick is a baseline. */
  feedbackReset(session?: string): Promise<types.FeedbackReset>;
  /** How the session's queue stands. It works offline. */
  feedbackStatus(session?: string): Promise<types.FeedbackStatus>;
  /** Reads the PRs that are due, or all open ones, and queues their news. If GitHub fails, `status` says why. */
  refresh(options?: { force?: boolean; signal?: AbortSignal }): Promise<types.Refreshed>;
  /** Refreshes whatever comes due, until there is no more work. An abort rejects it with the signal's reason. */
  watch(options?: { signal?: AbortSignal }): Promise<types.WatchEnd>;
  /** Starts the watcher as a process of its own, if `refresh.autostart` is on, there is work and none runs. */
  startWatcher(): Promise<void>;
  /** Asks `panes.classifier` about each tmux pane whose screen has changed. `force` skips the limits. */
  scanPanes(options?: { socket?: string; force?: boolean; signal?: AbortSignal }): Promise<types.PaneScan>;
  /** The ledger, the watcher, the quota, the sessions, and whatever is wrong. */
  status(): Promise<types.Status>;
  /** Counts of a session's open PRs: by default the environment's, and if it names none, of all. */
  summary(session?: string): Promise<types.Summary>;
  /** The latest events, by default of all PRs and sessions: whether each woke its agent, and why not. */
  log(
    reference?: string | null,
    options?: { session?: string; limit?: number; since?: number; cwd?: string },
  ): Promise<types.Log>;
  /** Each change to an event or a next move, of all sessions by default. It takes nothing from any of them. */
  events(options?: EventsOptions): AsyncGenerator<types.StreamEvent, void, undefined>;
  /** Settles once a PR is green, ready or merged, or fails, conflicts or closes. It follows nothing. */
  waitUntil(reference?: string, options?: WaitUntilOptions): Promise<types.Waited>;
  /** The sessions that follow, or have worked on, the PRs that `query` names. `all` includes merged and closed. */
  who(query?: string, options?: { all?: boolean; cwd?: string }): Promise<types.Who>;
  /** Queues a request for the follower of the one open PR that `query` names, and wakes it. */
  tell(query: string, text: string, options?: { session?: string; cwd?: string }): Promise<types.Told>;
  /** Every tracked PR that is open or ended in the last day, with its next move. It never asks GitHub. */
  board(): Promise<types.Board>;
  /** A tracked PR's next move, with its work, its session and its last events. */
  why(reference?: string, options?: { cwd?: string }): Promise<types.Why>;
  /** Hands a PR's move to the person, or with `until` to another PR, for the reason in `text`. */
  defer(reference: string, text: string, options?: SessionOptions & { until?: string }): Promise<types.NextMove>;
  /** Hides a PR's move from what needs the person, until it changes or new work comes. */
  dismiss(reference: string, options?: { cwd?: string }): Promise<types.NextMove>;
  /** Every PR with its sessions and its reasons for attention. It reads only the ledger. */
  overview(): Promise<types.Overview>;
  /** What the ledger holds about one PR of an `overview`. Unlike `show`, it never asks GitHub. */
  preview(url: string): Promise<types.Preview>;
  /** Holds a PR's news back, or by default all PRs', for `duration` milliseconds or until `unpause`. */
  pause(reference?: string | null, options?: { duration?: number; cwd?: string }): Promise<string | null>;
  /** Lets a PR's news through again, or by default ends every pause. */
  unpause(reference?: string | null, options?: { cwd?: string }): Promise<string | null>;
  /** Creates or upgrades the ledger, and gives its path. */
  init(): Promise<string>;
}

/** A later version may add codes. */
export type ErrorCode =
  | "no_session"
  | "not_found"
  | "logged_out"
  | "rate_limited"
  | "network"
  | "disabled"
  | "read_only"
  | "ledger"
  | "io"
  | "internal"
  | (string & {});

/**
 * Something that the tracker could not do. A bad argument is instead a `TypeError` with the code `invalid_type`, or a
 * `RangeError` with the code `invalid_input`.
 */
export class PrTrackerError extends Error {
  private constructor();
  readonly code: ErrorCode;
  /** For `rate_limited`, when GitHub may be asked again. */
  readonly retryAt?: Date;
}

/** One reading of a PR: what `show` gives, or any part of it that has the `url`. */
export type PrReading = Partial<Omit<types.PrDetail, "checks" | "feedback">> & {
  url: string;
  checks?: readonly Partial<types.CheckDetail>[];
  feedback?: readonly Partial<types.FeedbackItem>[] | null;
};

/** A row of `list`, or any part of one that has the `url`. Without `default_branch` it is never an orphan. */
export type StackMember = Partial<types.PullRequest> & { url: string };

/** What a script, or a program with its arguments, did to pull requests, given what it printed. */
export function classify(
  command: string | readonly string[],
  output?: string,
  options?: { failed?: boolean; shell?: "posix" | "powershell" },
): types.Effect[];
/** The canonical URL of every PR that `text` links to, once each, in order. */
export function extractUrls(text: string): string[];
/** The news between two readings of one PR. */
export function diffEvents(before: PrReading, after: PrReading): types.Event[];
/** The news in a PR's next reading, given the `state` of the last result. With null it is the baseline. */
export function diffNext(state: string | null, reading: PrReading): types.Diffed;
/** The lines of a job's log that show why it failed, masked, and its causes. */
export function excerptLog(log: string): types.LogExcerpt;
/** The SQL that makes a ledger, one script for each format. */
export function ledgerSchema(): string[];
/** Orders PRs so that each comes under the one that it is stacked on. */
export function groupStacks(prs: readonly StackMember[]): types.StackPlace[];

export const version: string;
