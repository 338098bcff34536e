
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
