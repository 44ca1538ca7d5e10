//! Where a store comes from, and what it remembers of the other.

use rusqlite::{Connection, params};

use super::sql::{Result, Sql};

/// How far a store has come. Only generations that are on disk are told to the other store.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Mark {
    pub id: String,
    pub generation: i64,
}

pub(crate) fn own(db: &Connection) -> Result<Mark> {
    db.one("SELECT id, generation FROM lineage", [], |row| {
        Ok(Mark { id: row.get(0)?, generation: row.get(1)? })
    })
}

pub(crate) fn remembered(db: &Connection) -> Result<Option<Mark>> {
    db.maybe("SELECT other_id, other_generation FROM lineage WHERE other_id IS NOT NULL", [], |row| {
        Ok(Mark { id: row.get(0)?, generation: row.get(1)? })
    })
}

/// Belongs in synced transactions only. It also makes sure that there is something to sync.
pub(crate) fn advance(db: &Connection) -> Result<()> {
    db.run("UPDATE lineage SET generation = generation + 1", []).map(drop)
}

pub(crate) fn remember(db: &Connection, other: &Mark) -> Result<()> {
    db.run("UPDATE lineage SET other_id = ?, other_generation = ?", params![other.id, other.generation])
        .map(drop)
}

/// SQLite counts a file's changes of schema, and starts the count at 1 in the copy that its backup makes.
/// A store that was built by its migration has had many more.
pub(crate) fn is_backup(db: &Connection) -> Result<bool> {
    Ok(db.value::<i64>("PRAGMA schema_version", [])? == 1)
}

/// Raises that count and leaves the schema as it is, so that a restore is noticed only once.
pub(crate) fn take_into_use(db: &Connection) -> Result<()> {
    db.execute_batch("CREATE VIEW taken_into_use AS SELECT 1; DROP VIEW taken_into_use")
}
