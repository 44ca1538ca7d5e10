//! Brings the queue into line with the configuration, after an edit or when the queue has been opened.

use super::Core;
use crate::error::Reported;
use crate::renames::{self, Rename};
use crate::store::Commit;
use crate::store::items::notices;
use crate::store::queue::names;
use crate::view::v2::NameKind;
use crate::{Error, digest_edits};

impl Core {
    /// If the queue is down, this is done when it is back and before anything is claimed or drained.
    pub fn follow_plan(&mut self) {
        if !self.is_configured {
            return;
        }
        let Some(found) = self.queue.read(|db| renames::find(db, &self.plan)).reported() else { return };
        // A command that only reads leaves the stores as they are, unless it would show jobs under a lost name.
        if self.activity.run().is_some() || !found.is_empty() {
            self.rename_all(&found).reported();
        }
    }

    pub fn rename_all(&mut self, all: &[Rename]) -> Result<(), Error> {
        let now = self.now();
        self.queue.write(Commit::Synced, |db| {
            all.iter().try_for_each(|rename| renames::apply(db, rename))?;
            for source in self.sources.iter() {
                source.uid().map(|uid| names::put_source(db, uid, &source.plan.name)).transpose()?;
            }
            renames::remember(db, &self.plan, now)?;
            digest_edits::follow(db, &self.plan, now)
        })?;
        for Rename { kind, old, new, .. } in all.iter().filter(|rename| rename.is_guess) {
            let (noun, likeness) = match kind {
                NameKind::Rule => ("rule", "sources and destinations"),
                _ => ("destination", "settings"),
            };
            let text = format!(
                "The {noun} \"{new}\" has the {likeness} of \"{old}\", which is gone, \
                 so it has taken over that {noun}'s history and unsent messages."
            );
            self.items.write(Commit::Unsynced, |db| notices::add(db, None, &text, false, now)).reported();
        }
        self.destinations.wake_all();
        Ok(())
    }
}
