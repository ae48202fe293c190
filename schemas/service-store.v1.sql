-- The database of `serve`. `PRAGMA user_version` holds its format version.

CREATE TABLE jobs (
    id          TEXT PRIMARY KEY,
    pack_id     TEXT NOT NULL,
    -- SHA-256 of the job as it was stored.
    sealed_hash BLOB NOT NULL UNIQUE,
    has_task    INTEGER NOT NULL,
    -- Written into the ledger of used jobs, so that this row alone may start the job again.
    holder      TEXT NOT NULL DEFAULT (lower(hex(randomblob(16)))),
    status      TEXT NOT NULL DEFAULT 'queued'
                CHECK (status IN ('queued', 'running', 'done', 'refused', 'interrupted', 'failed')),
    -- The order of the queue.
    place       INTEGER NOT NULL,
    starts      INTEGER NOT NULL DEFAULT 0,
    -- JSON: why the job ended with no bundle.
    problem     TEXT,
    -- Unix seconds.
    finished_at INTEGER
) STRICT;

CREATE INDEX queue ON jobs (status, place);
CREATE INDEX age ON jobs (finished_at);

-- Only jobs that are queued or running.
CREATE TABLE sealed (
    id  TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    job BLOB NOT NULL
) STRICT;

CREATE TABLE bundles (
    id     TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    bundle BLOB NOT NULL
) STRICT;
