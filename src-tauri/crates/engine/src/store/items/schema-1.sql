PRAGMA application_id = 0x57426931;

-- One row. Each store remembers how far the other had come, so that an older copy is recognised.
CREATE TABLE lineage (
    id               TEXT NOT NULL,
    generation       INTEGER NOT NULL,
    other_id         TEXT,
    other_generation INTEGER NOT NULL,
    -- When a hub last showed life. Cleared by a clean stop.
    alive            INTEGER
) STRICT;
INSERT INTO lineage (id, generation, other_generation) VALUES (lower(hex(randomblob(8))), 0, 0);

CREATE TABLE sources (
    -- The name at first sight. Item ids derive from it, so it outlives a renaming.
    uid          TEXT PRIMARY KEY,
    name         TEXT NOT NULL,
    place        TEXT NOT NULL,
    cursor       TEXT,
    last_success INTEGER,
    -- The last new item, or else when the source was added.
    quiet_since  INTEGER NOT NULL,
    held         INTEGER NOT NULL DEFAULT 0
) STRICT;

-- Rows are never deleted: a key outlives its content.
CREATE TABLE items (
    seq      INTEGER PRIMARY KEY,
    id       TEXT NOT NULL UNIQUE,
    source   TEXT NOT NULL,
    key      TEXT NOT NULL,
    locator  TEXT,
    sender   TEXT,
    time     INTEGER,
    received INTEGER NOT NULL,
    -- The destination that the item named itself.
    direct   TEXT,
    state    TEXT NOT NULL,
    reason   TEXT,
    detail   TEXT,
    -- Since when it has waited for a person to replay or dismiss it.
    review   INTEGER,
    -- Known only from the queue, until its source offers it again.
    adopted  INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX items_by_source ON items (source);
CREATE INDEX items_to_review ON items (source, state, reason, review) WHERE review IS NOT NULL;
CREATE INDEX items_turned_away ON items (source, sender, received) WHERE reason = 'not_allowed';

CREATE TABLE aliases (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
CREATE TABLE contents (item INTEGER PRIMARY KEY, content TEXT NOT NULL) STRICT;
CREATE TABLE verdicts (item INTEGER PRIMARY KEY, verdicts TEXT NOT NULL) STRICT;

-- An event is still owed for each of these items.
CREATE TABLE debts (
    source   TEXT NOT NULL,
    item     INTEGER NOT NULL,
    since    INTEGER NOT NULL,
    -- The person asked for it, so the source is not asked whether it is still there.
    replayed INTEGER NOT NULL,
    -- How a rule failed on it. Cleared when the configuration changes.
    failure  TEXT,
    PRIMARY KEY (source, item)
) STRICT, WITHOUT ROWID;
CREATE INDEX debts_failing ON debts (source, failure) WHERE failure IS NOT NULL;

CREATE TRIGGER debt_added AFTER INSERT ON debts BEGIN
    UPDATE sources SET held = held + 1 WHERE uid = new.source;
END;
CREATE TRIGGER debt_cleared AFTER DELETE ON debts BEGIN
    UPDATE sources SET held = held - 1 WHERE uid = old.source;
END;

CREATE TABLE notices (
    seq    INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT,
    at     INTEGER NOT NULL,
    text   TEXT NOT NULL,
    -- Items may have been missed.
    gap    INTEGER NOT NULL,
    open   INTEGER NOT NULL DEFAULT 1
) STRICT;
CREATE INDEX notices_open ON notices (gap, at) WHERE open;

CREATE TABLE alerts (problem TEXT PRIMARY KEY, shown INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- Drops per quarter of an hour, which adds up to days in every time zone.
CREATE TABLE drops (slot INTEGER PRIMARY KEY, count INTEGER NOT NULL) STRICT;
