-- Times are milliseconds since the epoch. A column marked JSON holds the core type that it names.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;

CREATE TABLE sessions (
  id            TEXT PRIMARY KEY,
  agent         TEXT    NOT NULL,
  cwd           TEXT,
  first_seen_at INTEGER NOT NULL,
  active_at     INTEGER NOT NULL,
  ended_at      INTEGER,
  cleared       INTEGER NOT NULL DEFAULT 0,  -- it ended with /clear, and nobody has taken over yet
  hookless      INTEGER NOT NULL DEFAULT 0,  -- only an MCP server has shown that it exists
  mid_turn      INTEGER NOT NULL DEFAULT 0,
  host          TEXT,                        -- JSON Process
  waiter        TEXT,                        -- JSON Process
  waiter_token  INTEGER,
  waiter_queues INTEGER NOT NULL DEFAULT 0,  -- the waiter wakes through `codex queue`
  line_sent_at  INTEGER,                     -- a queued line that has not yet come back as a prompt
  woke_at       INTEGER,
  rearmed       INTEGER NOT NULL DEFAULT 0,
  dropped       INTEGER NOT NULL DEFAULT 0   -- events lost at the queue's limit, and not yet owned up to
) WITHOUT ROWID;

CREATE TABLE prs (
  id             INTEGER PRIMARY KEY AUTOINCREMENT,
  host           TEXT    NOT NULL,
  repo           TEXT    NOT NULL COLLATE NOCASE,
  number         INTEGER NOT NULL,
  created_at     INTEGER NOT NULL,
  local_path     TEXT,
  stack_id       TEXT,
  stack_pos      INTEGER,
  paused_until   INTEGER,

  -- Copied from the snapshot, so that a list reads no JSON.
  node_id        TEXT,
  state          TEXT    NOT NULL DEFAULT 'open',
  is_draft       INTEGER NOT NULL DEFAULT 0,
  title          TEXT,
  body           TEXT,
  head_ref       TEXT,
  head_sha       TEXT,
  from_fork      INTEGER NOT NULL DEFAULT 0,
  base_ref       TEXT,
  default_branch TEXT,
  mergeable      TEXT,
  review_state   TEXT,
  checks_rollup  TEXT,
  checks_pass    INTEGER NOT NULL DEFAULT 0,
  checks_fail    INTEGER NOT NULL DEFAULT 0,
  checks_pending INTEGER NOT NULL DEFAULT 0,
  checks_skip    INTEGER NOT NULL DEFAULT 0,
  unread         TEXT,                        -- the parts that the last read could not get, in words
  alert          TEXT,                        -- JSON Alert

  fingerprint    TEXT,                        -- null asks for a full read
  reread         INTEGER NOT NULL DEFAULT 0,  -- something could change without the fingerprint showing it
  read_at        INTEGER,                     -- when the last good read began
  detail_at      INTEGER,                     -- and the last full one
  changed_at     INTEGER,
  hot_until      INTEGER NOT NULL DEFAULT 0,
  due_at         INTEGER,                     -- null once it is no longer read
  trouble        TEXT,                        -- JSON Trouble
  terminal_at    INTEGER,                     -- when it merged or closed, or its watch ended
  UNIQUE (number, repo, host)
);
-- The few rows that are still read, however long the history.
CREATE INDEX prs_due ON prs (due_at) WHERE due_at IS NOT NULL;
-- The open ones, the latest to have ended, and those that are old enough to forget.
CREATE INDEX prs_state ON prs (state, terminal_at);
-- A branch's PRs: stacks, and references by branch.
CREATE INDEX prs_head ON prs (head_ref) WHERE head_ref IS NOT NULL;

CREATE TABLE snapshots (
  pr_id    INTEGER PRIMARY KEY REFERENCES prs ON DELETE CASCADE,
  snapshot TEXT NOT NULL                      -- JSON Snapshot
);

CREATE TABLE logs (
  pr_id INTEGER NOT NULL REFERENCES prs ON DELETE CASCADE,
  job   INTEGER NOT NULL,
  lines TEXT    NOT NULL,                     -- JSON list of Text
  PRIMARY KEY (pr_id, job)
);

-- Who has to do with which PR.
CREATE TABLE links (
  pr_id          INTEGER NOT NULL REFERENCES prs ON DELETE CASCADE,
  session_id     TEXT    NOT NULL REFERENCES sessions ON DELETE CASCADE,
  role           TEXT    NOT NULL,            -- follows, worked_on
  source         TEXT    NOT NULL,
  created_at     INTEGER NOT NULL,
  turn           INTEGER NOT NULL,            -- the live follower with the highest is the one to wake
  follower       TEXT,                        -- JSON Follower
  wakes_feedback INTEGER NOT NULL DEFAULT 0,
  wakes_other    INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (pr_id, session_id)
) WITHOUT ROWID;
-- A session's PRs.
CREATE INDEX links_session ON links (session_id);

-- What discovery must leave alone. An empty session stands for all.
CREATE TABLE untracked (
  url        TEXT    NOT NULL COLLATE NOCASE,
  session_id TEXT    NOT NULL,
  created_at INTEGER NOT NULL,
  PRIMARY KEY (url, session_id)
) WITHOUT ROWID;

CREATE TABLE events (
  id           INTEGER PRIMARY KEY AUTOINCREMENT,
  pr_id        INTEGER NOT NULL REFERENCES prs ON DELETE CASCADE,
  session_id   TEXT    NOT NULL REFERENCES sessions ON DELETE CASCADE,
  event        TEXT    NOT NULL,              -- JSON Event
  created_at   INTEGER NOT NULL,
  status       TEXT    NOT NULL,              -- queued, delivered, drained, flushed, withdrawn, suppressed, dropped
  lease        INTEGER,
  leased_until INTEGER,
  settled_at   INTEGER,
  woke         INTEGER NOT NULL DEFAULT 0,
  reason       TEXT                           -- why it did not wake
);
-- A session's queue and log, and deleting the session.
CREATE INDEX events_session ON events (session_id, status);
-- A PR's log, and deleting the PR.
CREATE INDEX events_pr ON events (pr_id);

-- PRs whose URL was never seen.
CREATE TABLE lookups (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  session_id TEXT    NOT NULL REFERENCES sessions ON DELETE CASCADE,
  lookup     TEXT    NOT NULL,                -- JSON Lookup
  created_at INTEGER NOT NULL,
  due_at     INTEGER NOT NULL,
  UNIQUE (session_id, lookup)
);

-- Commands that are still running in the background, with secrets masked.
CREATE TABLE tasks (
  output_path TEXT    NOT NULL PRIMARY KEY,
  session_id  TEXT    NOT NULL REFERENCES sessions ON DELETE CASCADE,
  command     TEXT    NOT NULL,
  created_at  INTEGER NOT NULL
);

-- Posts that a hook saw, until a read finds them.
CREATE TABLE posts (
  id         INTEGER PRIMARY KEY,
  sighting   TEXT    NOT NULL,                -- JSON Sighting
  created_at INTEGER NOT NULL
);

CREATE TABLE accounts (
  host  TEXT NOT NULL,
  name  TEXT NOT NULL,                        -- from github.accounts; empty for the host's default
  login TEXT,                                 -- who GitHub says it is
  meter TEXT NOT NULL,                        -- JSON Meter
  PRIMARY KEY (host, name)
) WITHOUT ROWID;

-- The alerts that a person has been told.
CREATE TABLE alerts (key TEXT PRIMARY KEY, seen_at INTEGER NOT NULL) WITHOUT ROWID;

-- The feedback queue. It refers to neither sessions nor prs, because a tick must not add a row to either:
-- that would make a session live, or a PR watched.
CREATE TABLE feedback_queues (
  session_id TEXT PRIMARY KEY,
  rhythm     TEXT    NOT NULL,                -- JSON Rhythm
  used_at    INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE feedback_seen (
  session_id TEXT    NOT NULL REFERENCES feedback_queues ON DELETE CASCADE,
  host       TEXT    NOT NULL,
  node_id    TEXT    NOT NULL,                -- the PR's, which outlasts a rename
  url        TEXT    NOT NULL,
  is_mine    INTEGER NOT NULL,                -- the user opened it
  closed_at  INTEGER,
  seen       TEXT    NOT NULL,                -- JSON Seen
  PRIMARY KEY (session_id, host, node_id)
);

-- The MCP servers that run, and for whom. One may serve several sessions.
CREATE TABLE servers (
  session_id TEXT    NOT NULL REFERENCES sessions ON DELETE CASCADE,
  token      INTEGER NOT NULL,
  process    TEXT    NOT NULL,                -- JSON Process
  host       TEXT,                            -- JSON Process: the Claude Code that started it
  PRIMARY KEY (session_id, token)
) WITHOUT ROWID;

-- MCP calls, until a hook shows who made them.
CREATE TABLE calls (
  id         INTEGER PRIMARY KEY,
  session_id TEXT    NOT NULL REFERENCES sessions ON DELETE CASCADE,
  server     INTEGER NOT NULL,                -- its token
  tool       TEXT    NOT NULL,                -- JSON SessionTool
  call_id    TEXT,                            -- the id that the hook will give, if the client told it
  is_guess   INTEGER NOT NULL,                -- the client named no session
  effect     TEXT    NOT NULL,                -- JSON: what it takes to undo the call
  created_at INTEGER NOT NULL
);

-- The tmux panes that `panes` has seen. No screen is ever stored.
CREATE TABLE panes (
  id        INTEGER PRIMARY KEY AUTOINCREMENT,
  socket    TEXT    NOT NULL,
  name      TEXT    NOT NULL,                 -- tmux's id, such as %3
  root      TEXT    NOT NULL,                 -- JSON Process
  cwd       TEXT    NOT NULL,
  title     TEXT    NOT NULL,
  command   TEXT    NOT NULL,
  active_at INTEGER NOT NULL,
  asked_at  INTEGER,
  failures  INTEGER NOT NULL DEFAULT 0,
  answered  TEXT,                             -- the digest of the last screen that got an answer
  history   INTEGER,                          -- the lines of scrollback that it then had
  UNIQUE (socket, name)
);

-- What each pane has worked on. The latest evidence has the highest id.
CREATE TABLE pane_prs (
  id      INTEGER PRIMARY KEY AUTOINCREMENT,
  pane_id INTEGER NOT NULL REFERENCES panes ON DELETE CASCADE,
  pr_id   INTEGER NOT NULL REFERENCES prs ON DELETE CASCADE,
  UNIQUE (pr_id, pane_id)
);
-- Finished work retires.
CREATE TRIGGER pane_prs_retire AFTER UPDATE OF state ON prs WHEN new.state != 'open'
BEGIN DELETE FROM pane_prs WHERE pr_id = new.id; END;

-- The PRs that only a pane has ever named. They are read for their title and state, and are not tracked.
CREATE TABLE pane_only (pr_id INTEGER PRIMARY KEY REFERENCES prs ON DELETE CASCADE);
CREATE TRIGGER pane_only_ends AFTER INSERT ON links
BEGIN DELETE FROM pane_only WHERE pr_id = new.pr_id; END;

-- The last minute's calls of the classifier, by any process.
CREATE TABLE classifier_calls (called_at INTEGER NOT NULL);

-- The pane that a hook last saw a session in.
CREATE TABLE session_panes (
  session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  pane       TEXT NOT NULL                    -- JSON Pane
) WITHOUT ROWID;

-- The PRs with feedback that awaits an answer, so that an overview reads no snapshot.
CREATE TABLE open_feedback (
  pr_id INTEGER PRIMARY KEY REFERENCES prs ON DELETE CASCADE,
  count INTEGER NOT NULL
);
