//! The `imap` source, and the `mailbox` destination that files its mail.

mod commands;
mod connection;
mod cursor;
mod filing;
mod head;
mod locate;
mod locator;
mod login;
mod mailbox;
mod offers;
mod recognition;
mod saved;
mod search;
mod settings;
mod survey;
mod sync;
mod watch;

use std::slice;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use waybill_engine::{
    Access, Batch, Checked, Content, Fault, FaultKind, Fetch, ItemRef, Payload, Presence, SignIn, Source,
    SourceProfile,
};

pub use mailbox::MailboxSettings;
pub use settings::ImapSettings;

use super::account::Account;
use super::message::{self, Verifier};
use super::wire::Server;
use commands::Mode;
use connection::Connection;
use watch::Slot;

struct Imap {
    server: Server,
    account: Account,
    mailbox: String,
    /// Set by `require_auth`.
    verifier: Option<Arc<Verifier>>,
    /// The connection that fetches and idles.
    watcher: Slot,
    /// The connection for all else, so that the watcher need not stop idling.
    spare: Slot,
    /// Why the last login was refused.
    rejection: Mutex<Option<Fault>>,
}

/// The inner error says why the mail itself cannot be read, which no retry will change.
type Parsed<T> = Result<Result<T, String>, Fault>;

impl Imap {
    fn identity(&self) -> String {
        format!("{}/{}", self.account.user.to_lowercase(), self.mailbox)
    }

    async fn connect(&self) -> Result<Connection, Fault> {
        let result = login::connect(&self.server, &self.account).await;
        *self.rejection.lock() =
            result.as_ref().err().filter(|fault| fault.kind == FaultKind::Credentials).cloned();
        result
    }

    async fn connection(&self, slot: &Slot) -> Result<Connection, Fault> {
        if let Some(mut kept) = slot.take()
            && kept.is_alive().await
        {
            return Ok(kept);
        }
        self.connect().await
    }

    /// For the drainer and for jobs, which ask again and again: a wrong password would lock the account.
    async fn spare_unless_rejected(&self) -> Result<Connection, Fault> {
        if let Some(fault) = self.rejection.lock().clone() {
            return Err(fault);
        }
        self.connection(&self.spare).await
    }

    /// Downloads a saved item's mail and parses it. `None` when it has left the mailbox.
    async fn reread<T: Send + 'static>(
        &self,
        item: &ItemRef,
        parse: impl FnOnce(Vec<u8>) -> Result<T, String> + Send + 'static,
    ) -> Result<Option<T>, Fault> {
        let mut connection = self.spare_unless_rejected().await?;
        let opened = connection.open_mailbox(&self.mailbox, Mode::Read).await?;
        let mut parsed = None;
        if let [Some(uid)] = self.locate(&mut connection, opened, slice::from_ref(item), "ALL").await?[..] {
            let size = connection.head(uid).await?.size;
            parsed = Some(download(&mut connection, uid, size, parse).await?);
        }
        self.spare.keep(connection);
        parsed.transpose().map_err(|cause| Fault::setup(cause, "Open it in your mail program instead."))
    }
}

/// `None` for IMAP's own two ports, which lead to the same server.
fn unusual_port(port: u16) -> Option<u16> {
    (port != 143 && port != 993).then_some(port)
}

async fn download<T: Send + 'static>(
    connection: &mut Connection,
    uid: u32,
    size: usize,
    parse: impl FnOnce(Vec<u8>) -> Result<T, String> + Send + 'static,
) -> Parsed<T> {
    match size {
        0 => return Ok(Err("The mail is empty".to_owned())),
        1..=message::LARGEST => {}
        _ => return Ok(Err(format!("The mail is {} MB, past the limit of 100 MB", size.div_ceil(1 << 20)))),
    }
    let raw = connection.body(uid).await?;
    // Off the engine's thread, since a large mail takes a while.
    let parsed = tokio::task::spawn_blocking(move || parse(raw)).await;
    Ok(parsed.unwrap_or_else(|error| Err(format!("The mail cannot be parsed: {error}"))))
}

#[async_trait]
impl Source for Imap {
    fn profile(&self) -> SourceProfile {
        let port = unusual_port(self.server.port).map(|port| format!(":{port}")).unwrap_or_default();
        let place = format!("imap://{}{port}/{}", self.server.host, self.identity());
        SourceProfile {
            private: true,
            rereadable: true,
            remote: true,
            fields: Some(message::FIELDS),
            ..SourceProfile::new(place, Duration::from_secs(60))
        }
    }

    fn follows_moves(&self) -> bool {
        true
    }

    async fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        sync::sync(self, fetch).await
    }

    fn why_no_sender(&self, content: &Content) -> Option<String> {
        let claimed = content.fields.get("from")?.as_str().filter(|from| !from.is_empty())?;
        let is_unverified = content.fields.get("authenticated")? == false;
        is_unverified.then(|| format!("the mail claims to be from {claimed}, but did not pass DMARC"))
    }

    async fn changed(&self, cursor: Option<&str>) {
        watch::changed(self, cursor).await;
    }

    async fn presence(&self, items: &[ItemRef]) -> Result<Vec<Presence>, Fault> {
        let mut connection = self.spare_unless_rejected().await?;
        let opened = connection.open_mailbox(&self.mailbox, Mode::Read).await?;
        // Some mail programs delete by setting the flag, and never expunge.
        let uids = self.locate(&mut connection, opened, items, "UNDELETED").await?;
        self.spare.keep(connection);
        Ok(uids.iter().map(|uid| if uid.is_some() { Presence::Present } else { Presence::Gone }).collect())
    }

    async fn load(&self, item: &ItemRef) -> Result<Option<Content>, Fault> {
        let verifier = self.verifier.clone();
        let mail = self.reread(item, move |raw| message::read(raw, verifier.as_deref())).await?;
        Ok(mail.map(|mail| mail.content))
    }

    async fn payload(&self, item: &ItemRef) -> Result<Payload, Fault> {
        Ok(self.reread(item, message::attachments).await?.map_or(Payload::Gone, Payload::Attachments))
    }
}

#[async_trait]
impl Access for Imap {
    async fn check(&self) -> Result<Checked, Fault> {
        let mut connection = self.connect().await?;
        let count = connection.open_mailbox(&self.mailbox, Mode::Read).await?.count;
        let (user, host, mailbox) = (&self.account.user, &self.server.host, &self.mailbox);
        let mails = if count == 1 { "mail" } else { "mails" };
        let notice =
            if connection.can("IDLE") { "announces new mail" } else { "has no IDLE, so it is polled" };
        Ok(Checked::new(
            format!(
                "{user} can log in to {host} and open {mailbox}, which holds {count} {mails}. The server {notice}."
            ),
            "No mail was read or moved, so this does not show that rules match or that filing is allowed.",
        ))
    }

    fn sign_in_entry(&self) -> Option<String> {
        self.account.sign_in_entry()
    }

    async fn sign_in(&self) -> Result<SignIn, Fault> {
        self.account.sign_in().await
    }
}
