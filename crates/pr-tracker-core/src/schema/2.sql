-- From format 1 to 2. The conventions are those of 1.sql.
-- A new column needs a default or must allow null, since the table has rows.

-- events.event may now hold a kind that the reader does not know, with `kind_rule` to say how to treat it.
-- Format 1's readers fail on such a row, and every build knows format 1's kinds, so no row changes.
