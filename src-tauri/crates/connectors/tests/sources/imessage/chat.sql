-- The part of chat.db that Waybill reads.
CREATE TABLE handle (ROWID INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL, service TEXT NOT NULL, UNIQUE (id, service));
CREATE TABLE chat (ROWID INTEGER PRIMARY KEY AUTOINCREMENT, guid TEXT UNIQUE NOT NULL, display_name TEXT);
CREATE TABLE message (
  ROWID INTEGER PRIMARY KEY AUTOINCREMENT,
  guid TEXT UNIQUE NOT NULL,
  text TEXT,
  attributedBody BLOB,
  subject TEXT,
  service TEXT,
  handle_id INTEGER DEFAULT 0,
  date INTEGER,
  date_edited INTEGER DEFAULT 0,
  date_retracted INTEGER DEFAULT 0,
  is_from_me INTEGER DEFAULT 0,
  item_type INTEGER DEFAULT 0,
  associated_message_type INTEGER DEFAULT 0
);
CREATE TABLE attachment (
  ROWID INTEGER PRIMARY KEY AUTOINCREMENT,
  guid TEXT,
  original_guid TEXT,
  filename TEXT,
  transfer_name TEXT,
  mime_type TEXT,
  total_bytes INTEGER
);
CREATE TABLE chat_message_join (chat_id INTEGER, message_id INTEGER);
CREATE TABLE chat_recoverable_message_join (chat_id INTEGER, message_id INTEGER);
CREATE TABLE message_attachment_join (message_id INTEGER, attachment_id INTEGER);
