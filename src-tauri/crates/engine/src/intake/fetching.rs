//! Asks a source for its next batch.

use crate::clock::Time;
use crate::error::Reported;
use crate::state::{Core, Fetched, Shared};
use crate::store::items::saving;
use crate::view::ComponentRef;
use crate::{BatchFate, Error, Fault, Fetch, ItemRef, Known, guard, ids};

pub(super) async fn fetch(shared: &Shared, name: &str) -> Option<Fetched> {
    let (plan, row, last_success, now) = shared.change_quietly(|core| {
        let now = core.clock_time();
        let source = core.sources.get_mut(name)?;
        let row = source.row()?.clone();
        source.begin_fetch(now.into());
        core.loops.fetch_began(name, now.into());
        Some((source.plan.clone(), row, source.report().last_success.map(Time::stamp), now))
    })?;
    let known = Committed { shared, uid: &row.uid };
    let request =
        Fetch { cursor: row.cursor.as_deref(), now, last_success, backfill: plan.backfill, known: &known };
    let fetched = guard::fetch(&*plan.connector, request).await;
    shared.change_quietly(|core| core.sources.get_mut(name).map(|source| source.end_fetch()));
    match fetched {
        Ok(mut batch) => {
            // A program may print a secret that it was given.
            if plan.connector.run_limit().is_some() {
                let redactor = shared.look().redactor.clone();
                batch.offers.iter_mut().for_each(|offer| redactor.content(&mut offer.content));
            }
            Some(Fetched { uid: row.uid, cursor: row.cursor, batch, at: now.into() })
        }
        Err(fault) => {
            shared.change(|core| {
                let unreadable = row.cursor.as_deref().filter(|_| fault.is_unreadable_cursor());
                let dropped =
                    unreadable.and_then(|cursor| core.drop_cursor(name, &row.uid, cursor).reported());
                if dropped.is_none() {
                    note_failure(core, name, fault, now.into());
                }
            });
            None
        }
    }
}

pub(super) fn note_failure(core: &mut Core, name: &str, fault: Fault, began: Time) {
    let (fault, now) = (core.redactor.fault(fault), core.now());
    let Some(source) = core.sources.get_mut(name) else { return };
    source.note_failure(fault.clone(), now);
    source.plan.note_fate(|| BatchFate::NotSaved);
    core.review_aside(name);
    core.note_contact(&ComponentRef::source(name), Some(&fault), began);
}

/// Answers a source's questions about its keys from the item store.
struct Committed<'a> {
    shared: &'a Shared,
    uid: &'a str,
}

impl Known for Committed<'_> {
    fn contains(&self, key: &str) -> Result<bool, Fault> {
        let known = self
            .shared
            .look()
            .items
            .read(|db| saving::is_known(db, &ids::item(self.uid, key), &ids::alias(self.uid, key)));
        known.map_err(unread)
    }

    fn each_located(&self, each: &mut dyn FnMut(ItemRef)) -> Result<(), Fault> {
        self.shared.look().items.read(|db| saving::each_located(db, self.uid, each)).map_err(unread)
    }
}

pub(super) fn unread(error: Error) -> Fault {
    Fault::passing("The saved items could not be read").with_detail(error)
}
