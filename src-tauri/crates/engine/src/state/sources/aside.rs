//! A dead feed that a person has put aside. It is still tried and still listed, but is no problem.

use super::SourceState;
use crate::error::Reported;
use crate::state::Core;
use crate::store::Commit;
use crate::store::items::source_notes::{self, PutAside};
use crate::store::items::sources;
use crate::{Error, ids};

impl Core {
    /// The names of the sources that an id of `dismiss` puts aside. `None` for an id of anything else.
    pub fn sources_to_put_aside(&self, id: &str) -> Result<Option<Vec<String>>, Error> {
        let feeds = self.sources.iter().filter(|it| it.plan.enabled && it.plan.connector.can_be_put_aside());
        if ids::is_of_failing_feeds(id) {
            let fails_so = |feed: &&SourceState| {
                feed.report().failure.as_ref().is_some_and(|it| ids::failing_feeds(&it.fault.cause) == id)
            };
            let names: Vec<_> = feeds.filter(fails_so).map(|feed| feed.plan.name.clone()).collect();
            return match names.is_empty() {
                true => Err(Error::Refused("no feed is known to fail in that way now".to_owned())),
                false => Ok(Some(names)),
            };
        }
        let Some(name) = ids::name_of_feed(id) else { return Ok(None) };
        let Some(feed) = { feeds }.find(|feed| feed.plan.name == name) else {
            return Err(Error::Unknown(format!("there is no enabled feed \"{name}\"")));
        };
        // A feed that this process has not tried yet may well be dead.
        if feed.report().last_check.is_some() && feed.report().failure.is_none() {
            return Err(Error::Refused(format!("the feed \"{name}\" works, so it is not put aside")));
        }
        Ok(Some(vec![name.to_owned()]))
    }

    pub fn put_aside(&mut self, names: &[String]) -> Result<(), Error> {
        let (now, configured) = (self.now(), &self.sources);
        self.items.write(Commit::Synced, |db| {
            for source in names.iter().filter_map(|name| configured.get(name)) {
                let Some(row) = source.row() else { continue };
                // A feed that never worked has no row yet, by which it would be known under a new name.
                if !source.has_moved() {
                    sources::put(db, row)?;
                }
                let mut note = note_of(source);
                let earlier = source_notes::find::<PutAside>(db, &row.uid)?;
                note.cause = note.cause.or(earlier.and_then(|earlier| earlier.cause));
                source_notes::put(db, &row.uid, &note, now)?;
            }
            Ok(())
        })
    }

    /// Call it after each fetch. If the source is put aside, this keeps its reason, or else ends that.
    pub fn review_aside(&mut self, name: &str) {
        let source = self.sources.get(name).filter(|source| source.plan.connector.can_be_put_aside());
        let (now, Some((source, uid))) = (self.now(), source.and_then(|it| Some((it, it.uid()?)))) else {
            return;
        };
        let stored = self.items.read(|db| source_notes::find::<PutAside>(db, uid)).reported().flatten();
        let Some((stored, note)) = stored.map(|stored| (stored, note_of(source))) else { return };
        if note.cause.is_none() || note.place != stored.place {
            self.items.write(Commit::Synced, |db| source_notes::remove::<PutAside>(db, uid)).reported();
        } else if note != stored {
            self.items.write(Commit::Unsynced, |db| source_notes::put(db, uid, &note, now)).reported();
        }
    }
}

fn note_of(source: &SourceState) -> PutAside {
    let cause = source.report().failure.as_ref().map(|failure| failure.fault.cause.clone());
    PutAside { place: source.plan.stored_place(), cause }
}
