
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
