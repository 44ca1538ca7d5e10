//! `waybill send`: a message is saved as an item, and then takes the same way as any other.

use std::path::PathBuf;

use super::known_destination;
use crate::error::Reported;
use crate::files::LockedFolder;
use crate::plan::{SENT, sender_of_agent};
use crate::state::{Core, Fetched};
use crate::store::items::sources::SourceRow;
use crate::store::{items, queue};
use crate::view::{Sent, v2};
use crate::{Batch, Content, Engine, Error, Offer, ids, intake};

/// The most files that one message may be given.
const MOST_FILES: usize = 1000;
const ID_HASH_LENGTH: usize = 32;

/// What the stores know about the item that a message would become.
enum Earlier {
    Nothing,
    ToOtherDestination,
    Same(v2::Sent),
}

impl Engine {
    /// Saves a message that is only a text.
    pub fn send(&self, to: &str, text: &str) -> Result<Sent, Error> {
        let content = Content { text: Some(text.to_owned()), ..Content::default() };
        let v2::Sent { item, job, .. } = self.shared.change(|core| save(core, to, random_key(), content))?;
        Ok(Sent { item, job })
    }

    /// Copies the message's files, and then saves it. A repeated `id` saves nothing.
    pub async fn send_message(&self, outgoing: v2::Outgoing) -> Result<v2::Sent, Error> {
        self.send_from(None, outgoing).await
    }

    /// Without an agent, the caller is the person's shell or window. Each caller has ids of its own.
    pub(super) async fn send_from(
        &self,
        agent: Option<&str>,
        outgoing: v2::Outgoing,
    ) -> Result<v2::Sent, Error> {
        check(&outgoing)?;
        let source = self.shared.change(|core| {
            check_destination(core, &outgoing)?;
            source_row(core).map(|row| row.uid)
        })?;
        // An id's first destination gets the key that ends in 0, its second 1, and so on. The key does not
        // hold the destination's name, so a repeat is still recognised after a rename.
        let mut number = 0;
        loop {
            let key = match &outgoing.id {
                Some(id) => {
                    let parts: Vec<&str> = agent.into_iter().chain([id.as_str()]).collect();
                    format!("{}-{number}", ids::hash(&parts, ID_HASH_LENGTH))
                }
                None => random_key(),
            };
            let item = ids::item(&source, &key);
            // Also makes a second call with the same id wait for the first.
            let folder = self.shared.files.lock(&item).await;
            let earlier = match outgoing.id {
                Some(_) => earlier(&self.shared.look(), &item, &outgoing.to)?,
                None => Earlier::Nothing,
            };
            match earlier {
                Earlier::Nothing => return self.copy_and_save(&folder, key, agent, outgoing).await,
                Earlier::Same(sent) => return Ok(sent),
                Earlier::ToOtherDestination => number += 1,
            }
        }
    }

    async fn copy_and_save(
        &self,
        folder: &LockedFolder,
        key: String,
        agent: Option<&str>,
        v2::Outgoing { to, text, title, files, .. }: v2::Outgoing,
    ) -> Result<v2::Sent, Error> {
        let sender = agent.map(sender_of_agent);
        let mut content = Content { sender, title, text: Some(text), ..Content::default() };
        if !files.is_empty() {
            let copied = self.shared.files.copy_in(folder, files.iter().map(PathBuf::from).collect()).await;
            content.attachments =
                copied.map_err(|fault| Error::Refused(format!("nothing was saved. {fault}")))?;
        }
        self.shared.change(|core| save(core, &to, key, content))
    }
}

fn random_key() -> String {
    format!("{:032x}", fastrand::u128(..))
}

fn check(outgoing: &v2::Outgoing) -> Result<(), Error> {
    let cause = if outgoing.id.as_ref().is_some_and(|id| id.trim().is_empty()) {
        // An unset variable in a script would otherwise make every later message a repeat.
        "the message's id is empty".to_owned()
    } else if outgoing.files.len() > MOST_FILES {
        format!("a message takes at most {MOST_FILES} files")
    } else if let Some(path) = outgoing.files.iter().find(|path| !PathBuf::from(path).is_absolute()) {
        format!("the path of the file \"{path}\" is not absolute")
    } else {
        return Ok(());
    };
    Err(Error::Refused(cause))
}

fn check_destination(core: &Core, v2::Outgoing { to, files, .. }: &v2::Outgoing) -> Result<(), Error> {
    known_destination(core, to)?;
    let carries_files = core.plan.destinations.get(to).is_some_and(|known| known.connector.carries_files());
    match files.is_empty() || carries_files {
        true => Ok(()),
        false => Err(Error::Refused(format!("the destination \"{to}\" cannot carry files"))),
    }
}

fn source_row(core: &mut Core) -> Result<SourceRow, Error> {
    core.reopen_stores();
    let row = core.sources.get(SENT).and_then(|source| source.row().cloned());
    row.ok_or_else(|| core.items.error())
}

/// The job says where the message went, since it follows a rename. Until there is one, the item does.
fn earlier(core: &Core, item: &str, to: &str) -> Result<Earlier, Error> {
    // Messages are still saved while the queue is down.
    let jobs = core.queue.read(|db| queue::jobs_of_item(db, item)).reported().unwrap_or_default();
    let (destination, job) = match jobs.into_iter().find(queue::Job::is_direct) {
        Some(job) => (job.destination, job.id),
        None => match core.items.read(|db| items::find(db, item))? {
            Some(stored) => {
                let named = stored.direct.unwrap_or_default();
                let job = ids::job(item, None, &named);
                match core.plan.destinations.contains_key(&named) {
                    true => (named, job),
                    // Only the queue knows what that name has become.
                    false => (
                        core.queue.read(|db| queue::names::current(db, v2::NameKind::Destination, &named))?,
                        job,
                    ),
                }
            }
            None => return Ok(Earlier::Nothing),
        },
    };
    Ok(match destination == to {
        true => Earlier::Same(v2::Sent { item: item.to_owned(), job, repeated: true }),
        false => Earlier::ToOtherDestination,
    })
}

fn save(core: &mut Core, to: &str, key: String, content: Content) -> Result<v2::Sent, Error> {
    known_destination(core, to)?;
    let row = source_row(core)?;
    let item = ids::item(&row.uid, &key);
    let offers = vec![Offer { to: Some(to.to_owned()), ..Offer::new(key, content) }];
    let batch = Batch { offers, ..Batch::default() };
    intake::ingest(core, SENT, &Fetched { uid: row.uid, cursor: row.cursor, batch, at: core.now() })?;
    core.sources.drain_soon(SENT);
    Ok(v2::Sent { job: ids::job(&item, None, to), item, repeated: false })
}
