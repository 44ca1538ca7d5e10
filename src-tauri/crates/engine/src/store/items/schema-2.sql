-- Format 2: an id index that is cheap to write, shared verdicts, versioned JSON and a search index.

-- The same columns as before. Only a new table can be rid of the unique index on `id`.
CREATE TABLE new_items (
    seq      INTEGER PRIMARY KEY,
    id       TEXT NOT NULL,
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
INSERT INTO new_items SELECT * FROM items;
DROP TABLE items;
ALTER TABLE new_items RENAME TO items;
CREATE INDEX items_by_source ON items (source);
CREATE INDEX items_to_review ON items (source, state, reason, review) WHERE review IS NOT NULL;
CREATE INDEX items_turned_away ON items (source, sender, received) WHERE reason = 'not_allowed';

-- Finds an item's row by the six letters that follow the "i" of its id.
-- Ids are hashes, so in one large index each new item would rewrite a page of its own. New entries go to
-- level 0, which holds about 4,000. They move on to level 1, which holds about 32,000, and then to level 2,
-- each time in groups that share pages.
CREATE TABLE item_ids (
    level  INTEGER NOT NULL,
    prefix TEXT NOT NULL,
    item   INTEGER NOT NULL,
    PRIMARY KEY (level, prefix, item)
) STRICT, WITHOUT ROWID;
INSERT INTO item_ids (level, prefix, item) SELECT 2, substr(id, 2, 6), seq FROM items ORDER BY 2, 3;

-- The levels are joined, since `IN (0, 1, 2)` would build a temporary table at each lookup.
CREATE TRIGGER item_is_unique BEFORE INSERT ON items BEGIN
    SELECT RAISE(IGNORE)
    FROM (VALUES (0), (1), (2)) levels CROSS JOIN item_ids x CROSS JOIN items i ON i.seq = x.item
    WHERE x.level = levels.column1 AND x.prefix = substr(new.id, 2, 6) AND i.id = new.id;
END;
CREATE TRIGGER item_added AFTER INSERT ON items BEGIN
    INSERT INTO item_ids (level, prefix, item) VALUES (0, substr(new.id, 2, 6), new.seq);
    INSERT OR IGNORE INTO unindexed (item) VALUES (new.seq);
END;
-- Inserting into this view moves the entries of one level that begin with one letter. They are copied before
-- they are deleted, so that the next level grows by adjacent pages and not by the scattered ones just freed.
CREATE VIEW item_id_moves (level, letter) AS SELECT NULL, NULL;
CREATE TRIGGER item_ids_moved INSTEAD OF INSERT ON item_id_moves BEGIN
    INSERT INTO item_ids (level, prefix, item)
    SELECT level + 1, prefix, item FROM item_ids WHERE level = new.level AND prefix BETWEEN new.letter AND new.letter || 'z';
    DELETE FROM item_ids WHERE level = new.level AND prefix BETWEEN new.letter AND new.letter || 'z';
END;
-- The 32 letters take turns.
CREATE TRIGGER item_ids_to_level_1 AFTER INSERT ON items WHEN new.seq % 256 = 0 BEGIN
    INSERT INTO item_id_moves (level, letter) VALUES (0, substr('0123456789abcdefghijklmnopqrstuv', new.seq / 256 % 32 + 1, 1));
END;
CREATE TRIGGER item_ids_to_level_2 AFTER INSERT ON items WHEN new.seq % 2048 = 0 BEGIN
    INSERT INTO item_id_moves (level, letter) VALUES (1, substr('0123456789abcdefghijklmnopqrstuv', new.seq / 2048 % 32 + 1, 1));
END;

-- The version of the JSON's layout. A row of a version that is not known counts as undecodable.
ALTER TABLE contents ADD COLUMN version INTEGER NOT NULL DEFAULT 1;

-- Version 1 is a whole list of verdicts. Version 2 holds only what differs from a shared list.
ALTER TABLE verdicts ADD COLUMN version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE verdicts ADD COLUMN list INTEGER;
-- Lists of version 1 that hold nothing of any item, only the names and conditions of rules.
CREATE TABLE verdict_lists (
    seq      INTEGER PRIMARY KEY,
    -- Of those names and conditions.
    hash     TEXT NOT NULL,
    verdicts TEXT NOT NULL
) STRICT;
CREATE INDEX verdict_lists_by_hash ON verdict_lists (hash);

-- Which pieces of words each item has. Its rowid is the item's row. `search_index.rs` describes it.
CREATE VIRTUAL TABLE search USING fts5 (
    pieces, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '_'"
);
-- Waybill asks for merges itself, in short transactions.
INSERT INTO search (search, rank) VALUES ('automerge', 0);
INSERT INTO search (search, rank) VALUES ('usermerge', 8);

-- Items that `search` lacks, or whose text has changed since. A search reads these one by one.
CREATE TABLE unindexed (item INTEGER PRIMARY KEY) STRICT;
INSERT INTO unindexed (item) SELECT seq FROM items;
CREATE TRIGGER content_added AFTER INSERT ON contents BEGIN
    INSERT OR IGNORE INTO unindexed (item) VALUES (new.item);
END;
CREATE TRIGGER content_removed AFTER DELETE ON contents BEGIN
    INSERT OR IGNORE INTO unindexed (item) VALUES (old.item);
    UPDATE cleaning SET removals = removals + 1;
END;

-- One row. Removed text leaves traces in `search` and in unused parts of pages, until the stores are cleaned.
CREATE TABLE cleaning (
    -- How many contents were removed since the last cleaning.
    removals INTEGER NOT NULL,
    last     INTEGER
) STRICT;
-- Format 1 overwrote nothing.
INSERT INTO cleaning (removals) SELECT (SELECT count(*) FROM items) - (SELECT count(*) FROM contents);
