
-- Only an MCP server has shown that the session exists. Any hook or command clears this.
ALTER TABLE sessions ADD COLUMN hookless INTEGER NOT NULL DEFAULT 0;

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
