//! Connections that stay open, and waiting on one for new mail.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until, timeout};
use waybill_engine::Fault;

use super::Imap;
use super::commands::Mode;
use super::connection::{Connection, End};
use super::cursor::Cursor;

/// A dead connection is as silent as a quiet mailbox, and routers forget idle ones after five minutes.
const LONGEST_IDLE: Duration = Duration::from_secs(4 * 60);
/// These keep a server that chatters in every IDLE, or hangs up in it, from making us spin.
const SHORTEST_IDLE: Duration = Duration::from_millis(500);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);

/// Holds a connection between uses. Whoever is dropped half-way takes the connection along.
#[derive(Default)]
pub struct Slot(Mutex<Option<Connection>>);

impl Slot {
    pub fn take(&self) -> Option<Connection> {
        self.0.lock().take()
    }

    pub fn keep(&self, connection: Connection) {
        *self.0.lock() = Some(connection);
    }
}

/// Gives an idling connection back when dropped, so that a poll costs no new login.
struct Idling<'a> {
    slot: &'a Slot,
    connection: Option<Connection>,
}

impl Drop for Idling<'_> {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            self.slot.keep(connection);
        }
    }
}

/// Resolves when a fetch is worth making. Never logs in: after a failed fetch, the engine sets the pace.
pub async fn changed(imap: &Imap, cursor: Option<&str>) {
    let started = Instant::now();
    let pause = match idle(imap, cursor).await {
        Ok(Woke::Never) => std::future::pending().await,
        Ok(Woke::Behind) => Duration::ZERO,
        Ok(Woke::Spoke) => SHORTEST_IDLE,
        // The fetch connects anew, and reports the fault if it lasts.
        Ok(Woke::HungUp) | Err(_) => PAUSE_AFTER_FAILURE,
    };
    sleep_until(started + pause).await;
}

enum Woke {
    /// Only polling can tell.
    Never,
    Behind,
    Spoke,
    HungUp,
}

async fn idle(imap: &Imap, cursor: Option<&str>) -> Result<Woke, Fault> {
    let Some(cursor) = Cursor::parse(cursor)?.filter(|cursor| !cursor.is_stalled()) else {
        return Ok(Woke::Never);
    };
    let Some(mut connection) = imap.watcher.0.lock().take_if(|connection| connection.can("IDLE")) else {
        return Ok(Woke::Never);
    };
    if !connection.is_alive().await {
        return Ok(Woke::HungUp);
    }
    if cursor.is_behind(connection.open_mailbox(&imap.mailbox, Mode::Read).await?) {
        imap.watcher.keep(connection);
        return Ok(Woke::Behind);
    }
    let reply = connection.run("IDLE").await?;
    let mut idling = Idling { slot: &imap.watcher, connection: None };
    let connection = idling.connection.insert(connection);
    Ok(match reply.end {
        End::Continue if !reply.untagged.is_empty() => Woke::Spoke,
        // What the server says does not matter, since a fetch that finds nothing is cheap.
        End::Continue => match timeout(LONGEST_IDLE, connection.wire.speaks()).await {
            Ok(false) => Woke::HungUp,
            Ok(true) | Err(_) => Woke::Spoke,
        },
        _ => Woke::Never,
    })
}
