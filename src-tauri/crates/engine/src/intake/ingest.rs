//! The one place where items are saved: with their debts and the cursor, or not at all.

use rusqlite::Connection;
use serde_json::Value;

use crate::away::Away;
use crate::clock::{HOUR, Time};
use crate::plan::SourcePlan;
use crate::state::{Core, Fetched};
use crate::store::items::saving::{self, NewItem};
use crate::store::items::sources::{self, SourceRow};
use crate::store::items::{Fate, debts, notices, review, source_notes};
use crate::store::{Commit, SqlResult};
use crate::view::{DropReason, ItemState};
use crate::{Error, ItemRef, Offer, Refusals, Remark, Standing, control, ids};

/// Deeper fields could be stored, but not read back.
const MAX_DEPTH: usize = 64;
const OWN_ALERT: &str = "it begins like an alert that Waybill sent, and alerts run no rule";
const REREAD_DETAIL: &str = "its source lost its reading position, so it may have been read before";
const MOVED_DETAIL: &str = "it was already there when its source was edited";
const MOVED_NOTICE: &str = "An edit of the source brought items into view that may be old. \
                            They are saved as baseline, and you can replay them.";

/// Returns the row of the first item that now owes an event.
pub(crate) fn ingest(core: &mut Core, name: &str, fetched: &Fetched) -> Result<Option<i64>, Error> {
    let (now, batch) = (core.now(), &fetched.batch);
    let Some(source) = core.sources.get_mut(name) else { return Ok(None) };
    let Some(row) = source.row_followed_by(fetched) else {
        // The store was replaced meanwhile, so this batch does not follow its cursor.
        source.fetch_soon();
        return Ok(None);
    };
    let is_recorded = row.last_success.is_some_and(|last| last.was_within(HOUR, now));
    let refusals = if source.plan.listens { source.plan.connector.refusals() } else { Refusals::default() };
    let is_empty = batch.offers.is_empty()
        && batch.marks.is_empty()
        && batch.remarks.is_empty()
        && refusals.counts.is_empty();
    if is_empty && is_recorded && source.is_stored() && row.cursor.as_ref() == Some(&batch.cursor) {
        return Ok(None);
    }

    let (is_first_batch, has_moved) = (row.cursor.is_none(), source.has_moved());
    let (plan, is_rereading) = (&*source.plan, source.is_rereading());
    let saver = Saver { plan, away: &core.away, uid: &row.uid, is_first_batch, has_moved, is_rereading, now };
    let mut next = SourceRow {
        place: if batch.more { row.place.clone() } else { source.plan.stored_place() },
        cursor: Some(batch.cursor.clone()),
        last_success: Some(fetched.at),
        ..row.clone()
    };
    let first_debt = core.items.write(Commit::Synced, |db| {
        // First, because debts are counted in it.
        sources::put(db, &next)?;
        let mut first_debt = None;
        for offer in &batch.offers {
            if let Some((seq, state)) = saver.save(db, offer)? {
                first_debt = first_debt.or((state == ItemState::Held).then_some(seq));
                next.quiet_since = now;
            }
        }
        for mark in &batch.marks {
            saving::add_alias(db, &ids::alias(&row.uid, mark))?;
        }
        for remark in &batch.remarks {
            let (Remark::Note(text) | Remark::Gap(text)) = remark;
            notices::add(
                db,
                Some(&row.uid),
                &core.redactor.redact(text),
                matches!(remark, Remark::Gap(_)),
                now,
            )?;
        }
        source_notes::add_refusals(db, &row.uid, &refusals, now)?;
        if has_moved && !batch.more && review::has_baseline(db, &row.uid, source.report().added)? {
            notices::add(db, Some(&row.uid), MOVED_NOTICE, false, now)?;
        }
        sources::put(db, &next)?;
        Ok(first_debt)
    })?;
    source.note_saved(next, batch.more);
    Ok(first_debt)
}

struct Saver<'a> {
    plan: &'a SourcePlan,
    away: &'a Away,
    uid: &'a str,
    is_first_batch: bool,
    has_moved: bool,
    is_rereading: bool,
    now: Time,
}

impl Saver<'_> {
    /// `None` for an item that was saved before.
    fn save(&self, db: &Connection, offer: &Offer) -> SqlResult<Option<(i64, ItemState)>> {
        let id = ids::item(self.uid, &offer.key);
        for alias in &offer.aliases {
            saving::add_alias(db, &ids::alias(self.uid, alias))?;
        }
        let (fate, keeps_content) = self.fate(offer);
        let new = NewItem {
            id: &id,
            source: self.uid,
            reference: &ItemRef { key: offer.key.clone(), locator: offer.locator.clone() },
            content: &offer.content,
            received: self.now,
            direct: offer.to.as_deref(),
            fate: &fate,
        };
        let Some(seq) = saving::insert(db, &new, self.now)? else {
            return saving::seen_again(db, &id, offer.locator.as_deref()).map(|()| None);
        };
        if keeps_content {
            let mut content = std::borrow::Cow::Borrowed(&offer.content);
            if fate.is_without_text(&self.plan.profile) {
                content.to_mut().text = None;
            }
            if is_too_deep(offer) {
                content.to_mut().fields.clear();
            }
            saving::put_content(db, seq, &content)?;
        }
        if fate.state == ItemState::Held {
            debts::add(db, self.uid, seq, false, self.now)?;
        }
        Ok(Some((seq, fate.state)))
    }

    /// And whether its content is stored.
    fn fate(&self, offer: &Offer) -> (Fate, bool) {
        let is_past = self.is_first_batch || offer.standing == Standing::Past;
        if let Some(fate) = control::fate_of(self.plan, offer, is_past) {
            return (fate, true);
        }
        let is_baseline = is_past && !self.plan.backfill && !self.plan.profile.always_fires;
        let is_hidden =
            self.plan.hides_strangers() && !self.plan.allowlist.allows(offer.content.sender.as_deref());
        let unreadable = |cause: &str| Fate::dropped(DropReason::Unreadable).because(cause);
        let fate = match &offer.standing {
            Standing::Quiet(why) => Fate::plain(ItemState::Baseline).because(why),
            // An outbox has no baseline of its own, and would send all its old lines again.
            _ if self.is_rereading && self.plan.profile.always_fires => {
                Fate::plain(ItemState::Baseline).because(REREAD_DETAIL)
            }
            _ if is_baseline && self.has_moved => Fate::for_review(ItemState::Baseline, MOVED_DETAIL),
            _ if is_baseline => Fate::plain(ItemState::Baseline),
            _ if offer.to.is_none() && self.away.is_own_alert(&offer.content) => {
                Fate::plain(ItemState::Baseline).because(OWN_ALERT)
            }
            // One that cannot be read may have lost its sender too.
            Standing::Unreadable(cause) if !is_hidden || offer.content.sender.is_none() => unreadable(cause),
            _ if is_hidden => Fate::dropped(DropReason::NotAllowed),
            _ if is_too_deep(offer) => {
                unreadable(&format!("its fields are nested more than {MAX_DEPTH} deep"))
            }
            _ => Fate::plain(ItemState::Held),
        };
        (fate, !is_hidden)
    }
}

fn is_too_deep(offer: &Offer) -> bool {
    fn exceeds(value: &Value, room: usize) -> bool {
        match value {
            Value::Array(values) => room == 0 || values.iter().any(|value| exceeds(value, room - 1)),
            Value::Object(values) => room == 0 || values.values().any(|value| exceeds(value, room - 1)),
            _ => false,
        }
    }
    offer.content.fields.values().any(|value| exceeds(value, MAX_DEPTH))
}
