//! Read-only queries on chat.db, whose tables and columns vary with the version of macOS.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Result, Row};
use waybill_engine::Attachment;

use super::body;
use super::message::{self, Chat, Message};
use crate::local::disk;

const BUSY: Duration = Duration::from_secs(5);
const BATCH_BYTES: usize = 4 * 1024 * 1024;

pub struct Database {
    connection: Connection,
    /// Each as `table.column`.
    columns: HashSet<String>,
}

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        // Not `immutable`, which would miss the rows that are still in the WAL.
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.busy_timeout(BUSY)?;
        connection.execute_batch("BEGIN")?;
        let columns = connection
            .prepare(
                "SELECT t.name || '.' || c.name FROM sqlite_master t, pragma_table_info(t.name) c
                 WHERE t.type = 'table' AND t.rootpage > 0",
            )?
            .query_map([], |row| row.get(0))?
            .collect::<Result<_>>()?;
        Ok(Self { connection, columns })
    }

    /// The column, or NULL where this version lacks it.
    fn optional<'a>(&self, column: &'a str) -> &'a str {
        if self.columns.contains(column) { column } else { "NULL" }
    }

    /// Leaves out one's own messages, system events, tapbacks, stickers and poll votes.
    fn received(&self) -> String {
        format!(
            "NOT ifnull(message.is_from_me, 0) AND NOT ifnull({}, 0) AND ifnull({}, 0) < 1000",
            self.optional("message.item_type"),
            self.optional("message.associated_message_type"),
        )
    }

    /// The number and guid of the last row up to `row`, of any kind.
    pub fn last_row(&self, row: i64) -> Result<Option<(i64, String)>> {
        self.last_where("1", row)
    }

    pub fn last_received(&self, row: i64) -> Result<Option<(i64, String)>> {
        self.last_where(&self.received(), row)
    }

    fn last_where(&self, condition: &str, row: i64) -> Result<Option<(i64, String)>> {
        let sql =
            format!("SELECT ROWID, guid FROM message WHERE ROWID <= ? AND {condition} ORDER BY ROWID DESC");
        self.connection.query_row(&sql, [row], row_and_guid).optional()
    }

    /// The number and guid of the received message with the latest date among the rows up to `row`.
    pub fn latest_received(&self, row: i64) -> Result<Option<(i64, String)>> {
        // The plus sign makes SQLite walk the index of dates.
        let sql = format!(
            "SELECT ROWID, guid FROM message WHERE +ROWID <= ? AND {} ORDER BY date DESC LIMIT 1",
            self.received()
        );
        self.connection.query_row(&sql, [row], row_and_guid).optional()
    }

    /// The highest row number that this file ever gave out.
    pub fn sequence(&self) -> Result<i64> {
        if !self.columns.contains("sqlite_sequence.seq") {
            return Ok(0);
        }
        let sql = "SELECT ifnull(max(seq), 0) FROM sqlite_sequence WHERE name = 'message'";
        self.connection.query_row(sql, [], |row| row.get(0))
    }

    pub fn newest_after(&self, row: i64) -> Result<Option<Timestamp>> {
        let sql = "SELECT CAST(ifnull(max(date), 0) AS INTEGER) FROM message WHERE ROWID > ?";
        self.connection.query_row(sql, [row], |row| row.get(0)).map(message::time)
    }

    pub fn by_guid(&self, guid: &str) -> Result<Option<Message>> {
        let row =
            self.connection.query_row("SELECT ROWID FROM message WHERE guid = ?", [guid], |row| row.get(0));
        row.optional()?.map_or(Ok(None), |row| Ok(self.messages(row..=row, 1)?.pop()))
    }

    /// The first received messages among these rows.
    pub fn messages(&self, rows: RangeInclusive<i64>, limit: usize) -> Result<Vec<Message>> {
        let optional = ["subject", "attributedBody", "service", "date_edited", "date_retracted"]
            .map(|column| self.optional(&format!("message.{column}")).to_owned());
        let mut statement = self.connection.prepare_cached(&format!(
            "SELECT message.ROWID, message.guid, handle.id, message.text, CAST(message.date AS INTEGER), {}
             FROM message LEFT JOIN handle ON handle.ROWID = message.handle_id
             WHERE message.ROWID BETWEEN ? AND ? AND {} ORDER BY message.ROWID",
            optional.join(", "),
            self.received(),
        ))?;
        let (mut messages, mut bytes) = (Vec::new(), 0);
        for message in statement.query_map([rows.start(), rows.end()], read_message)?.take(limit) {
            let message = message?;
            bytes += message.text.iter().flatten().map(String::len).sum::<usize>();
            messages.push(message);
            if bytes > BATCH_BYTES {
                break;
            }
        }
        self.add_related(&mut messages)?;
        Ok(messages)
    }

    fn add_related(&self, messages: &mut [Message]) -> Result<()> {
        let chat = format!("chat.guid, {}", self.optional("chat.display_name"));
        self.each_link(
            "chat_message_join",
            &chat,
            "JOIN chat ON chat.ROWID = chat_id",
            messages,
            |message, row| {
                message.chat = Some(Chat { guid: text(row, 1)?.unwrap_or_default(), name: text(row, 2)? });
                Ok(())
            },
        )?;
        self.each_link("chat_recoverable_message_join", "1", "", messages, |message, _| {
            message.withdrawn = true;
            Ok(())
        })?;
        let file = [
            "attachment.transfer_name",
            "attachment.filename",
            "attachment.mime_type",
            "attachment.total_bytes",
        ];
        let file = file.map(|column| self.optional(column)).join(", ");
        let join = "JOIN attachment ON attachment.ROWID = attachment_id";
        self.each_link("message_attachment_join", &file, join, messages, |message, row| {
            let name = text(row, 1)?.or(text(row, 2)?.map(|path| disk::name_of(Path::new(&path))));
            let size = u64::try_from(number(row, 4)?).ok().filter(|size| *size > 0);
            message.attachments.push(Attachment {
                name: name.unwrap_or_default(),
                media_type: text(row, 3)?,
                size,
            });
            message.file_paths.push(text(row, 2)?);
            Ok(())
        })
    }

    /// Visits the rows of a link table that belong to these messages, which are in row order.
    fn each_link(
        &self,
        table: &str,
        columns: &str,
        join: &str,
        messages: &mut [Message],
        visit: impl Fn(&mut Message, &Row) -> Result<()>,
    ) -> Result<()> {
        let (Some(first), Some(last)) = (messages.first(), messages.last()) else { return Ok(()) };
        if !self.columns.contains(&format!("{table}.message_id")) {
            return Ok(());
        }
        let sql =
            format!("SELECT message_id, {columns} FROM {table} {join} WHERE message_id BETWEEN ? AND ?");
        let mut statement = self.connection.prepare_cached(&sql)?;
        let mut links = statement.query([first.row, last.row])?;
        while let Some(link) = links.next()? {
            if let Ok(index) = messages.binary_search_by_key(&number(link, 0)?, |message| message.row) {
                visit(&mut messages[index], link)?;
            }
        }
        Ok(())
    }
}

fn row_and_guid(row: &Row) -> Result<(i64, String)> {
    Ok((row.get(0)?, text(row, 1)?.unwrap_or_default()))
}

fn read_message(row: &Row) -> Result<Message> {
    let blob = row.get_ref(6)?.as_bytes().ok().filter(|blob| !blob.is_empty());
    Ok(Message {
        row: row.get(0)?,
        guid: text(row, 1)?.unwrap_or_default(),
        sender: text(row, 2)?,
        text: text(row, 3)?.map_or_else(|| blob.map(body::decode).transpose(), |text| Ok(Some(text))),
        time: message::time(number(row, 4)?),
        subject: text(row, 5)?,
        service: text(row, 7)?,
        edited: number(row, 8)? > 0,
        withdrawn: number(row, 9)? > 0,
        chat: None,
        attachments: Vec::new(),
        file_paths: Vec::new(),
    })
}

/// A value of another type, or broken UTF-8, must not fail the whole query.
fn text(row: &Row, column: usize) -> Result<Option<String>> {
    let bytes = row.get_ref(column)?.as_bytes().ok().filter(|bytes| !bytes.is_empty());
    Ok(bytes.map(|bytes| String::from_utf8_lossy(bytes).into_owned()))
}

fn number(row: &Row, column: usize) -> Result<i64> {
    Ok(row.get_ref(column)?.as_i64().unwrap_or_default())
}
