//! Items, and the way that each took.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use rusqlite::Connection;

use super::viewer::Viewer;
use super::{History, unknown_id, unknown_source};
use crate::error::Reported;
use crate::state::Core;
use crate::store::SqlResult;
use crate::store::items::history::{self, Scan};
use crate::store::items::{self, Fate, Stored, debts, verdicts};
use crate::store::queue::{self, Stage};
use crate::upkeep::audit::NO_JOBS;
use crate::view::v2::{
    DropReason, ItemQuery, ItemState, ItemView, JobBrief, JobRole, JobState, RemovalEffect, Why,
};
use crate::{Engine, Error, Item, ids};

impl History {
    /// Newest first, unless the query asks otherwise.
    pub fn items(&self, query: &ItemQuery) -> Result<Vec<ItemView>, Error> {
        use JobState::{Blocked, InDoubt, OnHold, Refused, Retrying, Sending, Waiting};
        const UNFINISHED: &[JobState] = &[Waiting, OnHold, Blocked, Sending, Retrying, Refused, InDoubt];
        match (query.job_state, query.in_queue) {
            (None, Some(true)) => self.items_with_job_in(query, UNFINISHED),
            _ => self.items_with_job_in(query, query.job_state.as_slice()),
        }
    }

    /// Takes the id of an item, or of one of its jobs.
    pub fn why(&self, id: &str) -> Result<Why, Error> {
        let item_id = ids::item_of_job(id).unwrap_or_else(|| id.to_owned());
        let found = self.read_items(|db| {
            let Some(stored) = items::find(db, &item_id)? else { return Ok(None) };
            Ok(Some((verdicts::get(db, stored.seq)?, stored)))
        })?;
        let (mut rules, stored) = match found {
            Some(found) => found,
            None => {
                (Some(Vec::new()), self.read_queue(|db| digest(db, &item_id))?.ok_or_else(|| unknown_id(id))?)
            }
        };
        let allowlist = allowlist(&self.engine.shared.look(), &stored);
        let read = self.read_queue(|db| {
            let mut viewer = Viewer::new(db, &self.plan, self.now);
            queue::names::update_verdicts(db, rules.as_deref_mut().unwrap_or_default())?;
            let briefs = briefs(db, &mut viewer, &item_id)?;
            let trails = queue::jobs_of_item(db, &item_id)?.into_iter().map(|job| viewer.trail(job));
            Ok((briefs, trails.collect::<SqlResult<_>>()?))
        });
        let (briefs, jobs, error) = match read {
            Ok((briefs, trails)) => (Some(briefs), trails, None),
            Err(error) => (None, Vec::new(), Some(error.to_string())),
        };
        let source = self.source_name(&stored.item.source);
        let mut item = view(stored, source, briefs);
        if rules.is_none() {
            let earlier = item.detail.map(|detail| detail + "; ").unwrap_or_default();
            item.detail = Some(earlier + "the record of what the rules made of it is damaged");
        }
        Ok(Why { item, allowlist, rules: rules.unwrap_or_default(), jobs, error })
    }

    /// `job_states` stands in for the query's own `job_state`. An item needs a job in one of them, if any.
    pub(super) fn items_with_job_in(
        &self,
        query: &ItemQuery,
        job_states: &[JobState],
    ) -> Result<Vec<ItemView>, Error> {
        Ok(self.item_views(self.find_items(query, job_states)?))
    }

    pub(super) fn item_views(&self, found: Vec<Stored>) -> Vec<ItemView> {
        // After the items, since an item reads as queued only once its jobs are there.
        let jobs = self.read_queue(|db| {
            let mut viewer = Viewer::new(db, &self.plan, self.now);
            found.iter().map(|stored| briefs(db, &mut viewer, &stored.item.id)).collect::<SqlResult<Vec<_>>>()
        });
        let mut jobs = jobs.reported().into_iter().flatten();
        // A name takes the engine's lock, so it is asked for once for each source.
        let mut names = BTreeMap::new();
        let with_jobs = |stored: Stored| {
            let source = names
                .entry(stored.item.source.clone())
                .or_insert_with_key(|uid| self.source_name(uid))
                .clone();
            view(stored, source, jobs.next())
        };
        found.into_iter().map(with_jobs).collect()
    }

    /// The stored items that fit, newest first. Their `source` is the uid.
    pub(super) fn find_items(
        &self,
        query: &ItemQuery,
        job_states: &[JobState],
    ) -> Result<Vec<Stored>, Error> {
        let source = query.source.as_deref().map(|name| self.source_uid(name)).transpose()?;
        if let Some(id) = &query.after {
            let unknown = || Error::Unknown(format!("no item has the id \"{id}\""));
            self.read_items(|db| items::row_of(db, id))?.ok_or_else(unknown)?;
        }
        let scan = Scan { query, source: source.as_deref(), among: None };
        match job_states {
            [] => self.take(&scan, |_| true),
            [JobState::Delivered] => self.take_delivered(&scan),
            _ => {
                let ids: Vec<Vec<String>> = self.read_queue(|db| {
                    let mut viewer = Viewer::new(db, &self.plan, self.now);
                    job_states.iter().map(|state| viewer.items_with_job_in(*state)).collect()
                })?;
                self.take(&Scan { among: Some(&ids.concat()), ..scan }, |_| true)
            }
        }
    }

    /// Most items have a delivered job, so it is quicker to ask for each item than to list them all.
    fn take_delivered(&self, scan: &Scan) -> Result<Vec<Stored>, Error> {
        self.read_queue(|db| {
            let mut failure = None;
            let found = self.take(scan, |stored| match queue::jobs_of_item(db, &stored.item.id) {
                Ok(jobs) => jobs.iter().any(|job| job.stage == Stage::Delivered && job.role != JobRole::Step),
                Err(error) => {
                    failure = Some(error);
                    false
                }
            });
            failure.map_or(Ok(found), Err)
        })?
    }

    /// The first items that fit and are wanted, up to the query's limit.
    pub(super) fn take(
        &self,
        scan: &Scan,
        mut is_wanted: impl FnMut(&Stored) -> bool,
    ) -> Result<Vec<Stored>, Error> {
        let (mut found, limit) = (Vec::new(), scan.query.limit.map_or(usize::MAX, |limit| limit as usize));
        self.read_items(|db| {
            history::scan(db, scan, |stored| {
                found.extend(is_wanted(&stored).then_some(stored));
                if found.len() >= limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })
        })?;
        found.truncate(limit);
        Ok(found)
    }
}

impl Engine {
    /// What would be dropped if these entries left a source's allowlist.
    pub fn removal_effect(&self, source: &str, entries: &[String]) -> Result<RemovalEffect, Error> {
        let core = self.shared.look();
        let plan = core.plan.sources.get(source).cloned().ok_or_else(|| unknown_source(source))?;
        let uid = core.sources.uid_of(source).map(str::to_owned).ok_or_else(|| core.items.error())?;
        let narrower = plan.allowlist.without(entries);
        let lost = |senders: Vec<(Option<String>, u64)>| {
            let is_lost = |sender: Option<&str>| plan.allowlist.allows(sender) && !narrower.allows(sender);
            senders.iter().filter(|(sender, _)| is_lost(sender.as_deref())).map(|(_, count)| count).sum()
        };
        Ok(RemovalEffect {
            held: lost(core.items.read(|db| debts::senders(db, &uid))?),
            jobs: core.queue.read(|db| queue::history::unfinished_senders(db, &uid)).reported().map(lost),
        })
    }

    /// Whether a source reads two allowlist entries as the same.
    pub fn same_sender(&self, source: &str, a: &str, b: &str) -> bool {
        self.shared.look().plan.sources.get(source).map_or(a == b, |source| source.allowlist.same(a, b))
    }
}

/// The item that stands for a digest exists only in the queue.
fn digest(db: &Connection, id: &str) -> SqlResult<Option<Stored>> {
    let Some(job) = queue::jobs_of_item(db, id)?.pop() else { return Ok(None) };
    let (item, reference) =
        (queue::digests::whole_item(db, job.event)?, queue::events::get(db, job.event)?.reference);
    let has_content = item.content.text.is_some();
    Ok(Some(Stored {
        seq: 0,
        item,
        has_content,
        reference,
        direct: None,
        fate: Fate::plain(ItemState::Queued),
        is_damaged: false,
    }))
}

fn briefs(db: &Connection, viewer: &mut Viewer, item: &str) -> SqlResult<Vec<JobBrief>> {
    queue::jobs_of_item(db, item)?.iter().map(|job| viewer.brief(job)).collect()
}

fn view(
    Stored { item, has_content, mut fate, .. }: Stored,
    source: String,
    jobs: Option<Vec<JobBrief>>,
) -> ItemView {
    // It must not look queued until the next audit.
    if fate.state == ItemState::Queued && jobs.as_ref().is_some_and(Vec::is_empty) {
        fate = Fate::for_review(ItemState::Unaccounted, NO_JOBS);
    }
    let Fate { state, reason, detail, needs_review } = fate;
    ItemView { item: Item { source, ..item }, state, reason, detail, needs_review, has_content, jobs }
}

fn allowlist(core: &Core, stored: &Stored) -> String {
    let sender = stored.sender().unwrap_or("An item with no sender");
    let source = core.sources.of(&stored.item.source).map(|source| &source.plan);
    let is_allowed = source.is_none_or(|source| source.allowlist.allows(stored.sender()));
    if let Some(why) = stored.fate.detail.as_ref().filter(|_| stored.fate.is_of_unlisted_destination()) {
        return format!("The item was rejected: {why}.");
    }
    let was_dropped = stored.fate.reason == Some(DropReason::NotAllowed);
    match source {
        _ if crate::control::is_command(stored) => {
            format!("{sender} was in the source's `control`, which needs no `allow`.")
        }
        Some(source) if source.allowlist.denies(stored.sender()) => {
            format!("{sender} is on the source's `deny` list{}.", if was_dropped { "" } else { " now" })
        }
        _ if was_dropped && is_allowed => format!("{sender} was not allowed then, but is now."),
        _ if was_dropped => match &stored.fate.detail {
            Some(why) => format!("{sender} is not allowed: {why}."),
            None => format!("{sender} is not allowed."),
        },
        _ if !is_allowed => format!("{sender} is not allowed now."),
        None => "Its source is no longer configured.".to_owned(),
        Some(source) if source.allow.is_none() && !source.allowlist.denies_anybody() => {
            "Its source allows everybody.".to_owned()
        }
        Some(_) => format!("{sender} is allowed."),
    }
}
