//! Wipes the copies of rows that SQLite leaves in the unused parts of its pages.
//!
//! `secure_delete` overwrites a row where it is. But SQLite also moves rows between pages to keep them full, and
//! now and then leaves the old bytes behind. `VACUUM` would remove them, but stops all writing while it runs.
//! The layout of a b-tree page is part of the file format, which SQLite keeps stable.

use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;

use rusqlite::{Connection, params};

use super::sql::{Result, Sql};

/// A page of a table or an index that has something in its unused parts.
pub(crate) struct Page {
    number: u32,
    /// Of its bytes. If they have changed since, it may no longer be such a page at all.
    hash: u64,
}

/// Reads the whole file, so it belongs on a reader.
pub(crate) fn find(db: &Connection) -> Result<Vec<Page>> {
    // `.cargo/config.toml` asks for this, but a program that uses the engine may build SQLite without it.
    if !db.value::<bool>("SELECT sqlite_compileoption_used('ENABLE_DBPAGE_VTAB')", [])? {
        return Ok(Vec::new());
    }
    // Page 1 has another layout, and holds only the schema.
    let mut statement = db.prepare(
        "SELECT pageno, data FROM dbstat CROSS JOIN sqlite_dbpage ON pgno = pageno
         WHERE pagetype IN ('leaf', 'internal') AND pageno > 1",
    )?;
    let (mut rows, mut pages) = (statement.query([])?, Vec::new());
    while let Some(row) = rows.next()? {
        let bytes = row.get_ref(1)?.as_blob()?;
        let is_blank = |part: Range<usize>| bytes[part].iter().all(|byte| *byte == 0);
        if !unused_parts(bytes).into_iter().flatten().all(is_blank) {
            pages.push(Page { number: row.get(0)?, hash: hash(bytes) });
        }
    }
    Ok(pages)
}

/// False if a page has changed since it was found, and was left as it is.
pub(crate) fn wipe(db: &Connection, pages: &[Page]) -> Result<bool> {
    let mut are_all_wiped = true;
    for page in pages {
        let sql = "SELECT data FROM sqlite_dbpage WHERE pgno = ?";
        let bytes: Option<Vec<u8>> = db.maybe(sql, [page.number], |row| row.get(0))?;
        let Some(mut bytes) = bytes.filter(|bytes| hash(bytes) == page.hash) else {
            are_all_wiped = false;
            continue;
        };
        unused_parts(&bytes).into_iter().flatten().for_each(|part| bytes[part].fill(0));
        db.run("UPDATE sqlite_dbpage SET data = ? WHERE pgno = ?", params![bytes, page.number])?;
    }
    Ok(are_all_wiped)
}

fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

/// The gap between the list of cells and the cells, and the inside of each free block among the cells.
/// `None` for a page that contradicts itself, which must not be touched.
fn unused_parts(page: &[u8]) -> Option<Vec<Range<usize>>> {
    const FREE_BLOCK_HEADER: usize = 4;
    let number_at = |at: usize| Some(usize::from(u16::from_be_bytes(*page.get(at..)?.first_chunk()?)));
    let header_length = match page.first()? {
        2 | 5 => 12,
        10 | 13 => 8,
        _ => return None,
    };
    let (mut free_block, cell_count, cells_start) = (number_at(1)?, number_at(3)?, number_at(5)?);
    let cell_list = header_length..header_length + 2 * cell_count;
    let mut parts = Vec::from([Range { start: cell_list.end, end: cells_start }]);
    while free_block != 0 {
        if free_block < parts.last()?.end {
            return None;
        }
        let size = number_at(free_block + 2).filter(|size| *size >= FREE_BLOCK_HEADER)?;
        parts.push(free_block + FREE_BLOCK_HEADER..free_block + size);
        free_block = number_at(free_block)?;
    }
    let cells: Vec<usize> = cell_list.step_by(2).map(number_at).collect::<Option<_>>()?;
    let is_sound = |part: &Range<usize>| {
        page.get(part.clone()).is_some() && !cells.iter().any(|cell| part.contains(cell))
    };
    parts.iter().all(is_sound).then_some(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Without `secure_delete`, every deleted row is a leftover.
    fn with_leftovers() -> Connection {
        let db = Connection::open_in_memory().expect("a database");
        db.execute_batch(
            "PRAGMA auto_vacuum = FULL; CREATE TABLE t (text); CREATE INDEX by_text ON t (text);
             WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
             INSERT INTO t SELECT printf('%s %.*c', iif(i % 3, 'PRIVATE', 'kept'), i % 200, 'x') FROM n;
             DELETE FROM t WHERE rowid % 3",
        )
        .expect("rows");
        db
    }

    fn pages_with(db: &Connection, text: &str) -> usize {
        db.value("SELECT count(*) FROM sqlite_dbpage WHERE instr(data, CAST(? AS BLOB))", [text])
            .expect("a count")
    }

    fn rows(db: &Connection) -> Vec<String> {
        assert_eq!(db.value::<String>("PRAGMA integrity_check", []).expect("a verdict"), "ok");
        db.column("SELECT text FROM t ORDER BY rowid", []).expect("rows")
    }

    #[test]
    fn wiping_removes_deleted_text_and_changes_no_row() {
        let db = with_leftovers();
        let before = rows(&db);
        assert!(pages_with(&db, "PRIVATE") > 10);
        assert!(wipe(&db, &find(&db).expect("pages")).expect("a wipe"));
        assert_eq!((pages_with(&db, "PRIVATE"), find(&db).expect("pages").len()), (0, 0));
        assert_eq!(rows(&db), before);
    }

    #[test]
    fn a_page_that_has_changed_since_it_was_found_is_left_alone() {
        let db = with_leftovers();
        let pages = find(&db).expect("pages");
        db.execute_batch("DELETE FROM t; INSERT INTO t VALUES (printf('%.*c', 100000, char(13)))")
            .expect("a row");
        let before = rows(&db);
        assert!(!wipe(&db, &pages).expect("a wipe"));
        assert_eq!(rows(&db), before);
    }

    #[test]
    fn a_page_that_contradicts_itself_has_no_unused_parts() {
        let page = |start: &[u8]| [start, &[0; 64][start.len()..]].concat();
        assert_eq!(
            unused_parts(&page(&[13, 0, 0, 0, 1, 0, 60, 0, 0, 60])).map(|parts| parts[0].clone()),
            Some(10..60)
        );
        for start in [
            // A cell in the gap, cells past the end, a free block in the gap, and no kind of page.
            &[13, 0, 0, 0, 1, 0, 60, 0, 0, 30][..],
            &[13, 0, 0, 0, 0, 1, 0],
            &[13, 0, 20, 0, 0, 0, 60],
            &[0, 0, 0, 0, 0, 0, 60],
        ] {
            assert_eq!(unused_parts(&page(start)), None, "{start:?}");
        }
    }
}
