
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
