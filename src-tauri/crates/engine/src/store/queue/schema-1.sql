PRAGMA application_id = 0x57427131;

-- One row. Each store remembers how far the other had come, so that an older copy is recognised.
CREATE TABLE lineage (
    id               TEXT NOT NULL,
    generation       INTEGER NOT NULL,
    other_id         TEXT,
    other_generation INTEGER NOT NULL
) STRICT;
INSERT INTO lineage (id, generation, other_generation) VALUES (lower(hex(randomblob(8))), 0, 0);

-- A copy of the item, so that delivery goes on while the item store is down. Never deleted.
CREATE TABLE events (
    seq         INTEGER PRIMARY KEY,
    item        TEXT NOT NULL UNIQUE,
    -- The source's uid. NULL for the event of a digest, which stands for many items.
    source      TEXT,
    source_name TEXT NOT NULL,
    key         TEXT NOT NULL,
    locator     TEXT,
    sender      TEXT,
    received    INTEGER NOT NULL
) STRICT;
CREATE TABLE contents (event INTEGER PRIMARY KEY, content TEXT NOT NULL) STRICT;

CREATE TABLE jobs (
    seq         INTEGER PRIMARY KEY,
    event       INTEGER NOT NULL,
    -- Derived from (item, rule, destination).
    id          TEXT NOT NULL,
    rule        TEXT,
    destination TEXT NOT NULL,
    stage       TEXT NOT NULL,
    created     INTEGER NOT NULL,
    -- When the stage last changed.
    updated     INTEGER NOT NULL,
    finished    INTEGER,
    due         INTEGER,
    attempts    INTEGER NOT NULL DEFAULT 0,
    -- Failures in a row, and the first one's time.
    failures    INTEGER NOT NULL DEFAULT 0,
    failing     INTEGER,
    fault       TEXT,
    -- Parts already delivered.
    part        INTEGER NOT NULL DEFAULT 0,
    progress    TEXT,
    -- An earlier attempt may have acted.
    repeat      INTEGER NOT NULL DEFAULT 0,
    receipt     TEXT,
    -- Jobs of one event wait for those with a lower turn above 0.
    turn        INTEGER NOT NULL,
    -- The rule as it was, for a job whose text or successors are made later.
    recipe      TEXT,
    -- The event of the digest that took this job.
    carrier     INTEGER,
    UNIQUE (event, id)
) STRICT;
CREATE INDEX jobs_open ON jobs (destination, stage) WHERE finished IS NULL;
CREATE INDEX jobs_due ON jobs (destination, stage, due) WHERE due IS NOT NULL;
CREATE INDEX jobs_closed_unsent ON jobs (stage) WHERE stage = 'dropped' OR stage = 'dismissed';
CREATE INDEX jobs_carried ON jobs (carrier) WHERE carrier IS NOT NULL;

CREATE TABLE texts (
    job    INTEGER PRIMARY KEY,
    -- NULL until the rule's template has succeeded.
    text   TEXT,
    -- The output of the rule's `via` step.
    result TEXT
) STRICT;

-- Every attempt but the last one of a delivered job, which the job's own row records.
CREATE TABLE attempts (
    job     INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    reply   TEXT NOT NULL
) STRICT;
CREATE INDEX attempts_by_job ON attempts (job);

CREATE TABLE destinations (
    name       TEXT PRIMARY KEY,
    added      INTEGER NOT NULL,
    -- A wait that the service named.
    rest_from  INTEGER,
    rest_until INTEGER,
    -- Since when it has waited for a go-ahead, after a store was restored from an older copy.
    restored   INTEGER
) STRICT, WITHOUT ROWID;

-- Counts of unfinished jobs, so that the status is quick behind any backlog.
CREATE TABLE tallies (
    destination TEXT NOT NULL,
    stage       TEXT NOT NULL,
    count       INTEGER NOT NULL,
    PRIMARY KEY (destination, stage)
) STRICT, WITHOUT ROWID;

-- Outcomes per quarter of an hour, which adds up to days in every time zone.
CREATE TABLE activity (
    destination TEXT NOT NULL,
    stage       TEXT NOT NULL,
    slot        INTEGER NOT NULL,
    count       INTEGER NOT NULL,
    latest      INTEGER NOT NULL,
    PRIMARY KEY (destination, stage, slot)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER job_added AFTER INSERT ON jobs BEGIN
    INSERT INTO tallies VALUES (new.destination, new.stage, 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER job_moved AFTER UPDATE OF stage ON jobs WHEN old.stage != new.stage BEGIN
    UPDATE tallies SET count = count - 1
    WHERE old.finished IS NULL AND destination = old.destination AND stage = old.stage;
    INSERT INTO tallies SELECT new.destination, new.stage, 1 WHERE new.finished IS NULL
    ON CONFLICT DO UPDATE SET count = count + 1;
    INSERT INTO activity SELECT new.destination, new.stage, new.updated / 900000, 1, new.updated
    WHERE old.stage != 'carried'
        AND (new.stage = 'delivered' OR new.stage = 'refused' OR new.stage = 'blocking' OR new.stage = 'dropped')
    ON CONFLICT DO UPDATE SET count = count + 1, latest = excluded.latest;
END;
