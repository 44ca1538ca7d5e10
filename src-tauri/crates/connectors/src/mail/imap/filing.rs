//! Flagging and moving one mail. Every step can be repeated, and none touches another mail.

use std::slice;

use imap_proto::{MailboxDatum, NameAttribute, Response, ResponseCode};
use waybill_engine::{Fault, ItemRef, Outcome, Receipt, Scope};

use super::Imap;
use super::commands::{Mode, mailbox_argument};
use super::connection::{Connection, End, Reply};
use super::locate::by_content;
use super::search::EVERY_UID;
use crate::mail::account::is_rejection;

/// A mail that was filed has one of its new folder's highest UIDs, so only that many are looked at.
const RECENT: usize = 2000;

pub struct Filing<'a> {
    pub imap: &'a Imap,
    pub item: &'a ItemRef,
    pub move_to: Option<&'a str>,
    pub flags: &'a [String],
    pub maybe_copied: bool,
}

impl Filing<'_> {
    pub async fn run(&self) -> Result<Receipt, Outcome> {
        let mut connection = self.imap.connection(&self.imap.spare).await.map_err(|fault| {
            if is_rejection(&fault) {
                Outcome::Refused(Scope::Destination, fault)
            } else {
                Outcome::Later(fault)
            }
        })?;
        let result = self.file(&mut connection).await;
        self.imap.spare.keep(connection);
        result.map(Receipt::new)
    }

    async fn file(&self, connection: &mut Connection) -> Result<String, Outcome> {
        // Moving a mail to where it is would make it new again, for ever.
        let target = self.target(connection).await?.filter(|target| *target != self.imap.mailbox);
        let mut copied = false;
        if let Some(target) = &target
            && self.maybe_copied
            && !connection.can("MOVE")
        {
            copied = self.find_in(connection, target).await?.is_some();
        }
        let Some(uid) = self.find_at_source(connection).await? else {
            return self.filed_already(connection, target.as_deref()).await;
        };
        self.add_flags(connection, uid).await?;
        let Some(target) = target else {
            // A server says OK to flagging a mail that has just left.
            return match connection.among(&[uid], "ALL").await.map_err(Outcome::InDoubt)?[..] {
                [] => Err(self.gone()),
                _ => Ok(format!("UID {uid} in {} has ({})", self.imap.mailbox, self.flags.join(" "))),
            };
        };

        let verb = if connection.can("MOVE") { "MOVE" } else { "COPY" };
        let mut proof = None;
        if !copied {
            let reply =
                change(connection, &format!("UID {verb} {uid} {}", mailbox_argument(&target)), &target)
                    .await?;
            proof = new_uid(&reply);
        }
        // It says OK to moving one, too. Only COPYUID or a look into the folder proves the move.
        let new = match proof {
            Some(new) => new,
            None => {
                self.find_in(connection, &target).await.map_err(after_copy)?.ok_or_else(|| self.gone())?
            }
        };
        let mut receipt = format!("moved to {target} as UID {new}");
        if verb == "COPY" && !self.remove_original(connection).await.map_err(after_copy)? {
            receipt += "; the original is marked as deleted, as the server cannot expunge one mail alone";
        }
        Ok(receipt)
    }

    /// The folder's name. `\Archive` and the like stand for the folder with that use (RFC 6154).
    async fn target(&self, connection: &mut Connection) -> Result<Option<String>, Outcome> {
        let Some(written) = self.move_to else { return Ok(None) };
        let uses: &[_] = match written.to_lowercase().as_str() {
            "\\all" => &[NameAttribute::All],
            // Gmail has no archive: it archives a mail by leaving it only in the folder of all mail.
            "\\archive" => &[NameAttribute::Archive, NameAttribute::All],
            "\\junk" => &[NameAttribute::Junk],
            "\\trash" => &[NameAttribute::Trash],
            _ => return Ok(Some(written.to_owned())),
        };
        let folders = connection.demand(r#"LIST "" "*""#).await.map_err(Outcome::Later)?.untagged;
        let folder_for = |wanted| {
            folders.iter().find_map(|response| match response {
                Response::MailboxData(MailboxDatum::List(folder))
                    if folder.name_attributes.contains(wanted) =>
                {
                    Some(utf7_imap::decode_utf7_imap(folder.name.to_string()))
                }
                _ => None,
            })
        };
        let name = uses.iter().find_map(folder_for);
        name.map(Some).ok_or_else(|| Outcome::Refused(Scope::Destination, no_folder(connection, written)))
    }

    async fn find_at_source(&self, connection: &mut Connection) -> Result<Option<u32>, Outcome> {
        let opened =
            connection.open_mailbox(&self.imap.mailbox, Mode::Write).await.map_err(Outcome::not_done)?;
        let uids = self.imap.locate(connection, opened, slice::from_ref(self.item), "ALL").await;
        Ok(uids.map_err(Outcome::Later)?.pop().flatten())
    }

    async fn find_in(&self, connection: &mut Connection, folder: &str) -> Result<Option<u32>, Outcome> {
        connection.open_mailbox(folder, Mode::Write).await.map_err(Outcome::not_done)?;
        let uids = connection.search(EVERY_UID, "UNDELETED").await.map_err(Outcome::Later)?;
        let found = by_content(connection, &uids[uids.len().saturating_sub(RECENT)..], self.item).await;
        found.map_err(Outcome::Later)
    }

    /// An earlier attempt, another rule or the person may have moved it to the same folder.
    async fn filed_already(
        &self,
        connection: &mut Connection,
        target: Option<&str>,
    ) -> Result<String, Outcome> {
        let target = target.ok_or_else(|| self.gone())?;
        let uid = self.find_in(connection, target).await?.ok_or_else(|| self.gone())?;
        self.add_flags(connection, uid).await?;
        Ok(format!("found in {target} as UID {uid}"))
    }

    async fn add_flags(&self, connection: &mut Connection, uid: u32) -> Result<(), Outcome> {
        if !self.flags.is_empty() {
            let command = format!("UID STORE {uid} +FLAGS.SILENT ({})", self.flags.join(" "));
            change(connection, &command, &self.imap.mailbox).await?;
        }
        Ok(())
    }

    /// False when it could only be marked: a plain EXPUNGE would take other marked mail along.
    async fn remove_original(&self, connection: &mut Connection) -> Result<bool, Outcome> {
        let Some(uid) = self.find_at_source(connection).await? else { return Ok(true) };
        let mailbox = &self.imap.mailbox;
        change(connection, &format!("UID STORE {uid} +FLAGS.SILENT (\\Deleted)"), mailbox).await?;
        if connection.can("UIDPLUS") {
            change(connection, &format!("UID EXPUNGE {uid}"), mailbox).await?;
        }
        Ok(connection.can("UIDPLUS"))
    }

    fn gone(&self) -> Outcome {
        let cause = format!("The mail is no longer in {}", self.imap.mailbox);
        Outcome::Refused(
            Scope::Message,
            Fault::setup(cause, "It was moved or deleted meanwhile. Dismiss this."),
        )
    }
}

async fn change(connection: &mut Connection, command: &str, folder: &str) -> Result<Reply, Outcome> {
    let reply = connection.run(command).await.map_err(Outcome::InDoubt)?;
    let host = &connection.wire.host;
    // Dovecot says OK to flags in a mailbox that it will not write, and notes that it ignored them.
    if reply.end == End::Ok && !reply.says(&["READ-ONLY"]) {
        return Ok(reply);
    }
    if let Some(fault) = reply.passing_fault(host) {
        return Err(Outcome::Later(fault));
    }
    let refused = |remedy| Fault::setup(format!("{host} refused to change {folder}"), remedy);
    let (scope, fault) = if reply.says(&["[TRYCREATE]", "[NONEXISTENT]"]) {
        (Scope::Destination, no_folder(connection, folder))
    } else if reply.says(&["[OVERQUOTA]"]) {
        (Scope::Destination, refused("Make room in the account, then retry."))
    } else if reply.says(&["[EXPUNGEISSUED]"]) {
        (Scope::Message, refused("The mail was deleted meanwhile. Dismiss this."))
    } else {
        let scope = if reply.says(&["[NOPERM]", "READ-ONLY"]) { Scope::Destination } else { Scope::Message };
        (scope, refused("Check that the account may write to it and that it takes these flags, then retry."))
    };
    Err(Outcome::Refused(scope, fault.with_detail(reply.words)))
}

fn new_uid(reply: &Reply) -> Option<u32> {
    use imap_proto::rfc4315::UidSetMember::{Uid, UidRange};

    reply.codes().find_map(|code| match code {
        ResponseCode::CopyUid(_, _, new) => new.first().map(|member| match member {
            Uid(uid) => *uid,
            UidRange(range) => *range.start(),
        }),
        _ => None,
    })
}

/// Tells the next attempt to look for the copy before it makes another.
fn after_copy(outcome: Outcome) -> Outcome {
    const COPIED: &str = "copied";
    match outcome {
        Outcome::Later(fault) => Outcome::Later(fault.with_progress(COPIED)),
        Outcome::Refused(scope, fault) => Outcome::Refused(scope, fault.with_progress(COPIED)),
        other => other,
    }
}

fn no_folder(connection: &Connection, folder: &str) -> Fault {
    let cause = format!("{} has no folder {folder}", connection.wire.host);
    let remedy = if folder.starts_with('\\') {
        "Set `move_to` to the name of a folder, then retry.".to_owned()
    } else if folder.eq_ignore_ascii_case("Archive") {
        r"Set `move_to` to '\Archive', which means the server's own, or create the folder. Then retry."
            .to_owned()
    } else {
        format!("Create {folder} in your mail program or correct `move_to`, then retry.")
    };
    Fault::setup(cause, remedy)
}
