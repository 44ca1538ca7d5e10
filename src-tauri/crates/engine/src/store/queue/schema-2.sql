-- Format 2: steps, branches, holds and renames. `job.rs` describes each column of `jobs`.

ALTER TABLE jobs RENAME COLUMN turn TO handling;
ALTER TABLE jobs RENAME COLUMN recipe TO rule_copy;
ALTER TABLE jobs RENAME COLUMN carrier TO digest;
ALTER TABLE jobs ADD COLUMN role TEXT NOT NULL DEFAULT 'message';
ALTER TABLE jobs ADD COLUMN branch INTEGER;
ALTER TABLE jobs ADD COLUMN needs_approval INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN approved INTEGER;
ALTER TABLE jobs ADD COLUMN approved_for TEXT;
ALTER TABLE jobs ADD COLUMN needs_message INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN note TEXT;
CREATE INDEX jobs_held ON jobs (rule, stage, destination, updated)
WHERE stage = 'awaiting_approval' OR stage = 'over_limit';

-- A job's message. `files` is a JSON list of positions among the item's attachments.
ALTER TABLE texts ADD COLUMN title TEXT;
ALTER TABLE texts ADD COLUMN html TEXT;
ALTER TABLE texts ADD COLUMN files TEXT;
-- What a step answered, in the row of that step.
ALTER TABLE texts RENAME COLUMN result TO answer;

ALTER TABLE destinations RENAME COLUMN rest_from TO wait_from;
ALTER TABLE destinations RENAME COLUMN rest_until TO wait_until;
-- A hash of its type and settings, by which it is recognised under a new name.
ALTER TABLE destinations ADD COLUMN fingerprint TEXT;
-- Whether the last configuration had it.
ALTER TABLE destinations ADD COLUMN is_configured INTEGER NOT NULL DEFAULT 0;

CREATE TABLE rules (
    name          TEXT PRIMARY KEY,
    -- As it was last configured, by which it is recognised under a new name.
    definition    TEXT,
    -- Whether the last configuration had it.
    is_configured INTEGER NOT NULL DEFAULT 0,
    -- How many items it has made jobs for.
    matched       INTEGER NOT NULL DEFAULT 0,
    last_match    INTEGER
) STRICT;

-- The latest matches that a rule's `limit` let pass, numbered in their order.
CREATE TABLE limit_matches (
    rule   TEXT NOT NULL,
    number INTEGER NOT NULL,
    at     INTEGER NOT NULL,
    PRIMARY KEY (rule, number)
) STRICT, WITHOUT ROWID;

-- A hash of each `dedupe` value that a rule has taken, and the event that gave it.
CREATE TABLE dedupe (
    rule  TEXT NOT NULL,
    hash  TEXT NOT NULL,
    event INTEGER NOT NULL,
    at    INTEGER NOT NULL,
    PRIMARY KEY (rule, hash)
) STRICT, WITHOUT ROWID;

-- The item store and users' scripts may still use the old name of a rule or a destination.
CREATE TABLE former_names (
    kind TEXT NOT NULL,
    old  TEXT NOT NULL,
    new  TEXT NOT NULL,
    PRIMARY KEY (kind, old)
) STRICT, WITHOUT ROWID;

-- What each source is called today, so that an event's item has that name while the item store is down too.
CREATE TABLE source_names (uid TEXT PRIMARY KEY, name TEXT NOT NULL) STRICT, WITHOUT ROWID;

CREATE TRIGGER job_redirected AFTER UPDATE OF destination ON jobs WHEN new.finished IS NULL BEGIN
    UPDATE tallies SET count = count - 1 WHERE destination = old.destination AND stage = old.stage;
    INSERT INTO tallies VALUES (new.destination, new.stage, 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER job_removed AFTER DELETE ON jobs WHEN old.finished IS NULL BEGIN
    UPDATE tallies SET count = count - 1 WHERE destination = old.destination AND stage = old.stage;
END;

-- Format 1 told a job's role from its copy of the rule. A copy that is no JSON is left for `Job::read`.
UPDATE jobs SET role = CASE
    WHEN NOT json_valid(rule_copy) THEN 'message'
    WHEN rule_copy ->> 'digest' IS NOT NULL AND (SELECT source FROM events WHERE seq = jobs.event) IS NOT NULL
        THEN 'digest_entry'
    WHEN rule_copy ->> 'via' = destination THEN 'step'
    ELSE 'message'
END
WHERE rule_copy IS NOT NULL;

-- Format 1 kept a step's answer with each job that followed from it.
UPDATE texts SET answer = (
    SELECT later_text.answer
    FROM jobs step
    JOIN jobs later ON later.event = step.event AND later.rule = step.rule AND later.role = 'message'
    JOIN texts later_text ON later_text.job = later.seq
    WHERE step.seq = texts.job AND later_text.answer IS NOT NULL
)
WHERE job IN (SELECT seq FROM jobs WHERE role = 'step' AND stage = 'delivered');
UPDATE texts SET answer = NULL
WHERE answer IS NOT NULL AND (SELECT role FROM jobs WHERE seq = texts.job) != 'step';

UPDATE jobs SET needs_message = 1 WHERE seq IN (SELECT job FROM texts WHERE text IS NULL);

INSERT INTO rules (name, matched, last_match)
SELECT rule, count(*), max(matched_at) FROM (
    SELECT rule, min(created) AS matched_at FROM jobs JOIN events ON events.seq = jobs.event
    WHERE rule IS NOT NULL AND source IS NOT NULL GROUP BY event, rule
) GROUP BY rule;

-- The same columns as before. Only a new table can be rid of the unique index on `item`.
CREATE TABLE new_events (
    seq         INTEGER PRIMARY KEY,
    item        TEXT NOT NULL,
    -- The source's uid. NULL for the event of a digest, which stands for many items.
    source      TEXT,
    source_name TEXT NOT NULL,
    key         TEXT NOT NULL,
    locator     TEXT,
    sender      TEXT,
    received    INTEGER NOT NULL
) STRICT;
INSERT INTO new_events SELECT * FROM events;
DROP TABLE events;
ALTER TABLE new_events RENAME TO events;

-- Finds an event by its item's id. It works as `item_ids` does in the item store, whose schema says why.
CREATE TABLE event_ids (
    level  INTEGER NOT NULL,
    prefix TEXT NOT NULL,
    event  INTEGER NOT NULL,
    PRIMARY KEY (level, prefix, event)
) STRICT, WITHOUT ROWID;
INSERT INTO event_ids (level, prefix, event) SELECT 2, substr(item, 2, 6), seq FROM events ORDER BY 2, 3;

CREATE TRIGGER event_is_unique BEFORE INSERT ON events BEGIN
    SELECT RAISE(ABORT, 'an item has only one event')
    FROM (VALUES (0), (1), (2)) levels CROSS JOIN event_ids x CROSS JOIN events e ON e.seq = x.event
    WHERE x.level = levels.column1 AND x.prefix = substr(new.item, 2, 6) AND e.item = new.item;
END;
CREATE TRIGGER event_added AFTER INSERT ON events BEGIN
    INSERT INTO event_ids (level, prefix, event) VALUES (0, substr(new.item, 2, 6), new.seq);
END;
CREATE VIEW event_id_moves (level, letter) AS SELECT NULL, NULL;
CREATE TRIGGER event_ids_moved INSTEAD OF INSERT ON event_id_moves BEGIN
    INSERT INTO event_ids (level, prefix, event)
    SELECT level + 1, prefix, event FROM event_ids WHERE level = new.level AND prefix BETWEEN new.letter AND new.letter || 'z';
    DELETE FROM event_ids WHERE level = new.level AND prefix BETWEEN new.letter AND new.letter || 'z';
END;
CREATE TRIGGER event_ids_to_level_1 AFTER INSERT ON events WHEN new.seq % 256 = 0 BEGIN
    INSERT INTO event_id_moves (level, letter) VALUES (0, substr('0123456789abcdefghijklmnopqrstuv', new.seq / 256 % 32 + 1, 1));
END;
CREATE TRIGGER event_ids_to_level_2 AFTER INSERT ON events WHEN new.seq % 2048 = 0 BEGIN
    INSERT INTO event_id_moves (level, letter) VALUES (1, substr('0123456789abcdefghijklmnopqrstuv', new.seq / 2048 % 32 + 1, 1));
END;
