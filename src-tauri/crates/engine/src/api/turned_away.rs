//! Senders whose items the allowlist dropped, at their arrival or after they were queued.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::History;
use crate::Error;
use crate::plan::SourcePlan;
use crate::store::{items, queue};
use crate::view::v2::TurnedAway;

impl History {
    /// Senders whose items were dropped and who are still not allowed, the most recent first.
    /// Those that `deny` names are left out, since allowing them would change nothing.
    pub fn turned_away(&self) -> Result<Vec<TurnedAway>, Error> {
        self.dropped_senders(|source, sender| {
            !source.allowlist.allows(sender) && !source.allowlist.denies(sender)
        })
    }

    /// Senders who are allowed now, and whose dropped items were not replayed. The most recent first.
    pub fn allowed_again(&self) -> Result<Vec<TurnedAway>, Error> {
        self.dropped_senders(|source, sender| source.allowlist.allows(sender))
    }

    fn dropped_senders(
        &self,
        wanted: impl Fn(&SourcePlan, Option<&str>) -> bool,
    ) -> Result<Vec<TurnedAway>, Error> {
        let mut all = self.read_items(items::history::turned_away)?;
        // A queue that is down is a problem of its own, and must not hide the others.
        let is_readable = self.engine.shared.look().queue.is_readable();
        if is_readable {
            all.extend(self.read_queue(queue::events::turned_away)?);
        }
        let core = self.engine.shared.look();
        let mut merged: BTreeMap<_, TurnedAway> = BTreeMap::new();
        for each in all {
            let source = core.sources.of(&each.source).map(|source| &source.plan);
            let Some(source) = source.filter(|source| wanted(source, each.sender.as_deref())) else {
                continue;
            };
            let none = TurnedAway { source: source.name.clone(), count: 0, ..each.clone() };
            let sum = merged.entry((each.source, each.sender)).or_insert(none);
            (sum.count, sum.last) = (sum.count + each.count, sum.last.max(each.last));
        }
        let mut senders: Vec<_> = merged.into_values().collect();
        senders.sort_by_key(|each| Reverse(each.last));
        Ok(senders)
    }
}
