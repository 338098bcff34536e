-- From format 1 to 2. The conventions are those of 1.sql.

-- events.event may now hold a kind that the reader does not know, with `kind_rule` to say how to treat it.
-- Format 1's readers fail on such a row, and every build knows format 1's kinds, so no row changes.

-- A log's excerpt now lives with its check in the snapshot, and in each event that quotes it.
UPDATE events SET event = json_set(event, '$.evidence', json((
  SELECT json_group_array(iif(lines IS NULL, json(quote.value), json_set(quote.value, '$.log', json(lines))))
  FROM json_each(event, '$.evidence') AS quote
  LEFT JOIN logs ON logs.pr_id = events.pr_id AND job = quote.value ->> 'job' AND json_valid(lines))))
WHERE pr_id IN (SELECT pr_id FROM logs) AND iif(json_valid(event), event ->> 'kind', NULL) = 'checks_failed';
UPDATE snapshots SET snapshot = json_set(snapshot, '$.checks.runs', json((
  SELECT json_group_array(iif(lines IS NULL, json(run.value), json_set(run.value, '$.log.excerpt', json(lines))))
  FROM json_each(snapshot, '$.checks.runs') AS run
  LEFT JOIN logs ON logs.pr_id = snapshots.pr_id AND job = run.value ->> 'run' AND json_valid(lines))))
WHERE pr_id IN (SELECT pr_id FROM logs) AND json_valid(snapshot);
DROP TABLE logs;

-- The situation replaces the alert. A PR that has none gets one from its snapshot when it is asked for.
ALTER TABLE prs DROP COLUMN alert;
ALTER TABLE prs ADD COLUMN situation    TEXT;                        -- JSON Situation
ALTER TABLE prs ADD COLUMN dismissal    TEXT;                        -- JSON Dismissal
ALTER TABLE prs ADD COLUMN last_message TEXT;                        -- how its agent's last turn ended, while work stands
ALTER TABLE prs ADD COLUMN judge_at     INTEGER;                     -- when to judge its failures again, changed or not
ALTER TABLE prs ADD COLUMN sharing      TEXT;                        -- JSON Outline: the failures that it could share
ALTER TABLE prs ADD COLUMN auto_merge   INTEGER NOT NULL DEFAULT 0;  -- it is open, with auto-merge on
ALTER TABLE prs ADD COLUMN kept         INTEGER NOT NULL DEFAULT 0;  -- the person has it watched, with or without a session
-- The few PRs of a repository that a change to another can concern.
CREATE INDEX prs_sharing ON prs (repo) WHERE sharing IS NOT NULL;
CREATE INDEX prs_auto_merge ON prs (repo) WHERE auto_merge;

ALTER TABLE sessions ADD COLUMN second_host   TEXT;                        -- JSON Process: a second copy, open beside `host`
ALTER TABLE sessions ADD COLUMN last_folder   TEXT;                        -- where a turn last began or ended, or it ended
ALTER TABLE sessions ADD COLUMN turn_ended_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN resumed_at    INTEGER;                     -- by sessions.auto_resume
ALTER TABLE sessions ADD COLUMN forked_at     INTEGER;                     -- it is a fork, and awaits the end of the session it replaces
ALTER TABLE sessions ADD COLUMN briefed       INTEGER NOT NULL DEFAULT 0;  -- it has been told how its PRs are watched
ALTER TABLE sessions ADD COLUMN needs_list    INTEGER NOT NULL DEFAULT 0;  -- it has lost its context, or taken a PR over

ALTER TABLE links ADD COLUMN woken_round TEXT;  -- the last commit and attempt that was counted in wakes_other

-- pane_only now holds every PR that is read without being tracked: also one that a tracked PR waits for.
ALTER TABLE pane_only ADD COLUMN is_awaited INTEGER NOT NULL DEFAULT 0;

-- Each repository's causes, and whether they then passed on the same commit. It outlives the PRs.
CREATE TABLE causes (
  repo      TEXT    NOT NULL COLLATE NOCASE,    -- with its host
  cause     TEXT    NOT NULL,                   -- its id
  sha       TEXT    NOT NULL,
  check_id  TEXT    NOT NULL,
  number    INTEGER NOT NULL,                   -- the PR's
  branch    TEXT    NOT NULL,
  failed_at INTEGER NOT NULL,
  passed_at INTEGER,
  PRIMARY KEY (repo, cause, sha, check_id)
) WITHOUT ROWID;
-- A commit's causes, when a check passes on it.
CREATE INDEX causes_sha ON causes (sha);

-- What the logs of a base's failures say, so that all its PRs share one download.
CREATE TABLE base_logs (
  repo       TEXT    NOT NULL COLLATE NOCASE,   -- with its host
  job        INTEGER NOT NULL,
  output     TEXT    NOT NULL,                  -- JSON Output
  created_at INTEGER NOT NULL,
  PRIMARY KEY (repo, job)
);

-- The work that an agent has put off.
CREATE TABLE deferrals (
  pr_id    INTEGER PRIMARY KEY REFERENCES prs ON DELETE CASCADE,
  until_id INTEGER REFERENCES prs ON DELETE SET NULL,  -- the PR that it waits for
  deferral TEXT NOT NULL                               -- JSON Deferral
);

-- The calls of `wait` that are under way.
CREATE TABLE waits (
  token    INTEGER PRIMARY KEY,
  pr_id    INTEGER NOT NULL REFERENCES prs ON DELETE CASCADE,
  until    INTEGER NOT NULL,                    -- it has died if it does not renew this
  added_pr INTEGER NOT NULL                     -- the PR is in the ledger only because of a wait
);

-- The automatic resumes of the last day, for their limits.
CREATE TABLE resumes (
  url        TEXT    NOT NULL,
  created_at INTEGER NOT NULL
);

-- The event stream. A row copies its event and its PR's name, so that it outlives both.
CREATE TABLE changes (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  change     TEXT    NOT NULL,                  -- raised, updated, withdrawn, delivered
  at         INTEGER NOT NULL,                  -- for retention; an update has its event's time
  host       TEXT    NOT NULL,
  repo       TEXT    NOT NULL,
  number     INTEGER NOT NULL,
  event_id   INTEGER,                           -- null for a next move
  session_id TEXT,
  content    TEXT    NOT NULL                   -- JSON Event, or NextMove
);
-- The cursor of a claimed event.
CREATE INDEX changes_event ON changes (event_id) WHERE event_id IS NOT NULL;

-- One row.
CREATE TABLE stream (
  id     INTEGER NOT NULL,                      -- random, and part of every cursor
  pruned INTEGER NOT NULL DEFAULT 0             -- the changes up to this one have been deleted
);
INSERT INTO stream (id) VALUES (random() & 0xffffffff);

-- Each PR's last move in the stream.
CREATE TABLE streamed_moves (
  pr_id     INTEGER PRIMARY KEY REFERENCES prs ON DELETE CASCADE,
  mark      TEXT    NOT NULL,                   -- differs exactly when the stream must tell of a new move
  is_done   INTEGER NOT NULL,
  at        INTEGER NOT NULL,
  next_move TEXT    NOT NULL                    -- JSON NextMove
);
CREATE INDEX streamed_moves_open ON streamed_moves (pr_id) WHERE NOT is_done;

-- The change that put each event in its present status. A suppressed event was never raised.
CREATE VIEW latest_changes AS
SELECT iif(status = 'queued', 'raised', iif(status IN ('delivered', 'drained'), 'delivered', 'withdrawn')) AS change,
  coalesce(settled_at, events.created_at) AS at, host, repo, number, events.id AS event_id, session_id, event AS content
FROM events JOIN prs ON prs.id = pr_id WHERE status != 'suppressed';

-- Format 1's events begin the stream, each as it was raised and as it ended.
WITH earlier AS (SELECT latest_changes.*, created_at FROM latest_changes JOIN events ON id = event_id)
INSERT INTO changes (change, at, host, repo, number, event_id, session_id, content)
SELECT * FROM (
  SELECT 'raised' AS change, created_at AS at, host, repo, number, event_id, session_id, content FROM earlier
  UNION ALL
  SELECT change, max(at, created_at), host, repo, number, event_id, session_id, content FROM earlier
  WHERE change != 'raised')
ORDER BY at, event_id, change != 'raised';

-- Triggers write the events' changes, so that no statement can leave one out, a cascade included.
CREATE TRIGGER event_raised AFTER INSERT ON events WHEN NEW.status = 'queued' BEGIN
  INSERT INTO changes SELECT NULL, change, at, host, repo, number, event_id, session_id, content
  FROM latest_changes WHERE event_id = NEW.id;
END;
CREATE TRIGGER event_changed AFTER UPDATE OF status, event, session_id ON events
WHEN 'queued' IN (OLD.status, NEW.status)
  AND (OLD.status, OLD.event, OLD.session_id) != (NEW.status, NEW.event, NEW.session_id) BEGIN
  INSERT INTO changes SELECT NULL, 'withdrawn', at, host, repo, number, event_id, OLD.session_id, content
  FROM latest_changes WHERE event_id = NEW.id AND OLD.session_id != NEW.session_id;
  INSERT INTO changes SELECT NULL, iif((OLD.status, OLD.session_id) = (NEW.status, NEW.session_id), 'updated', change),
    at, host, repo, number, event_id, session_id, content
  FROM latest_changes WHERE event_id = NEW.id;
END;
CREATE TRIGGER event_deleted BEFORE DELETE ON events WHEN OLD.status = 'queued' BEGIN
  INSERT INTO changes SELECT NULL, 'withdrawn', at, host, repo, number, event_id, session_id, content
  FROM latest_changes WHERE event_id = OLD.id;
END;
-- By the time of the cascade, the PR's name is gone.
CREATE TRIGGER pr_deleted BEFORE DELETE ON prs BEGIN
  DELETE FROM events WHERE pr_id = OLD.id AND status = 'queued';
  INSERT INTO changes SELECT NULL, 'withdrawn', at, OLD.host, OLD.repo, OLD.number, NULL, NULL, next_move
  FROM streamed_moves WHERE pr_id = OLD.id AND NOT is_done;
END;

-- Format 1 knew an outsider's PR only by the words that stand for its title.
ALTER TABLE prs ADD COLUMN from_outsider INTEGER NOT NULL DEFAULT 0;
UPDATE prs SET from_outsider = 1 WHERE title = '(title withheld: its author is not a collaborator)';
UPDATE snapshots SET snapshot = json_set(snapshot, '$.is_from_outsider', json('true'))
WHERE pr_id IN (SELECT id FROM prs WHERE from_outsider) AND json_valid(snapshot);
