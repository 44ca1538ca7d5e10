//! Items, and the way that each took.

use std::ops::ControlFlow;

use regex::bytes::{Regex, RegexBuilder};

use super::jobs::Viewer;
use super::{unknown_id, unknown_source};
use crate::error::Reported;
use crate::state::Core;
use crate::store::items::history::{self, Scan};
use crate::store::items::{self, Fate, Stored, debts};
use crate::store::queue::{self, Stage};
use crate::upkeep::audit::NO_JOBS;
use crate::view::{
    DropReason, ItemQuery, ItemState, ItemView, JobBrief, JobQuery, JobState, RemovalEffect, TurnedAway, Why,
};
use crate::{Content, Engine, Error, Item, ids};

impl Engine {
    /// Newest first.
    pub fn items(&self, query: &ItemQuery) -> Result<Vec<ItemView>, Error> {
        let mut core = self.shared.look();
        let found = find(&mut core, query)?;
        Ok(found.into_iter().map(|stored| view(&mut core, stored)).collect())
    }

    /// Takes the id of an item, or of one of its jobs.
    pub fn why(&self, id: &str) -> Result<Why, Error> {
        let core = &mut *self.shared.look();
        let item_id = ids::item_of_job(id).unwrap_or_else(|| id.to_owned());
        let stored = match core.items.read(|db| items::find(db, &item_id))? {
            Some(stored) => stored,
            None => digest(core, &item_id)?.ok_or_else(|| unknown_id(id))?,
        };
        let rules = core.items.read(|db| history::verdicts(db, stored.seq))?;
        let allowlist = allowlist(core, &stored);
        let plan = core.plan.clone();
        let jobs = core.queue.read(|db| {
            let mut viewer = Viewer::new(db, &plan);
            queue::jobs_of_item(db, &item_id)?.into_iter().map(|job| viewer.trail(job)).collect()
        });
        let error = jobs.as_ref().err().map(Error::to_string);
        Ok(Why { item: view(core, stored), allowlist, rules, jobs: jobs.unwrap_or_default(), error })
    }

    /// Senders whose items were dropped and who are still not allowed, the most recent first.
    pub fn turned_away(&self) -> Result<Vec<TurnedAway>, Error> {
        let mut core = self.shared.look();
        let all = core.items.read(history::turned_away)?;
        let still = |each: TurnedAway| {
            let source = &core.sources.of(&each.source)?.plan;
            (!source.allowlist.allows(each.sender.as_deref()))
                .then(|| TurnedAway { source: source.name.clone(), ..each })
        };
        Ok(all.into_iter().filter_map(still).collect())
    }

    /// What would be dropped if these entries left a source's allowlist.
    pub fn removal_effect(&self, source: &str, entries: &[String]) -> Result<RemovalEffect, Error> {
        let mut core = self.shared.look();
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

pub(super) fn find(core: &mut Core, query: &ItemQuery) -> Result<Vec<Stored>, Error> {
    let uid = |name: &str| match core.sources.uid_of(name) {
        Some(uid) => Ok(uid.to_owned()),
        None if core.sources.is_bound() => Err(unknown_source(name)),
        None => Err(core.items.error()),
    };
    let source = query.source.as_deref().map(uid).transpose()?;
    // Most items have a delivered job, so that filter is quicker row by row.
    let among =
        query.job_state.filter(|state| *state != JobState::Delivered).map(|state| with_job_in(core, state));
    let among = among.transpose()?;
    let search = Search::new(query.search.as_deref().unwrap_or_default())?;
    let may_match = |sender: &[u8], content: &[u8]| search.may_match(sender, content);
    let scan = Scan { query, source: source.as_deref(), among: among.as_deref(), may_match: &may_match };

    let (mut found, mut failure) = (Vec::new(), Ok(()));
    let limit = query.limit.map_or(usize::MAX, |limit| limit as usize);
    let Core { items, queue, .. } = core;
    let mut is_wanted = |stored: &Stored| match query.job_state {
        _ if !search.matches(&stored.item.content) => Ok(false),
        Some(JobState::Delivered) => queue
            .read(|db| queue::jobs_of_item(db, &stored.item.id))
            .map(|jobs| jobs.iter().any(|job| job.stage == Stage::Delivered)),
        _ => Ok(true),
    };
    items.read(|db| {
        history::scan(db, &scan, |stored| {
            failure = is_wanted(&stored).map(|is_wanted| found.extend(is_wanted.then_some(stored)));
            if failure.is_err() || found.len() >= limit {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })
    })?;
    found.truncate(limit);
    failure.map(|()| found)
}

fn with_job_in(core: &mut Core, state: JobState) -> Result<Vec<String>, Error> {
    let query = JobQuery { states: Some(vec![state]), ..JobQuery::default() };
    let jobs = core.queue.read(|db| Viewer::new(db, &core.plan).find(&query, i64::MAX))?;
    Ok(jobs.iter().filter_map(|job| ids::item_of_job(&job.id)).collect())
}

/// Each word, and whether it is spelled in stored JSON as it is in text.
struct Search(Vec<(Regex, bool)>);

impl Search {
    fn new(words: &str) -> Result<Self, Error> {
        let word = |word: &str| {
            let regex = RegexBuilder::new(&regex::escape(word)).case_insensitive(true).build();
            let is_plain =
                !word.contains(|letter: char| letter == '"' || letter == '\\' || letter.is_control());
            Ok((regex.map_err(|_| Error::Refused("that search is too long".to_owned()))?, is_plain))
        };
        words.split_whitespace().map(word).collect::<Result<_, _>>().map(Self)
    }

    fn may_match(&self, sender: &[u8], json: &[u8]) -> bool {
        self.0.iter().all(|(word, is_plain)| !is_plain || word.is_match(sender) || word.is_match(json))
    }

    fn matches(&self, content: &Content) -> bool {
        let texts = [&content.sender, &content.title, &content.text, &content.url];
        self.0.iter().all(|(word, _)| texts.into_iter().flatten().any(|text| word.is_match(text.as_bytes())))
    }
}

/// The item that stands for a digest exists only in the queue.
fn digest(core: &mut Core, id: &str) -> Result<Option<Stored>, Error> {
    core.queue.read(|db| {
        let Some(job) = queue::jobs_of_item(db, id)?.pop() else { return Ok(None) };
        let queue::events::Event { item, reference, .. } = queue::events::get(db, job.event)?;
        let has_content = item.content.text.is_some();
        Ok(Some(Stored {
            seq: 0,
            item,
            has_content,
            reference,
            direct: None,
            fate: Fate::plain(ItemState::Queued),
        }))
    })
}

fn view(core: &mut Core, Stored { item, has_content, mut fate, .. }: Stored) -> ItemView {
    let briefs = |db: &_| {
        let mut viewer = Viewer::new(db, &core.plan);
        let brief = |job: queue::Job| {
            Ok(JobBrief { state: viewer.state(&job)?, id: job.id, destination: job.destination })
        };
        queue::jobs_of_item(db, &item.id)?.into_iter().map(brief).collect()
    };
    let jobs: Option<Vec<JobBrief>> = core.queue.read(briefs).reported();
    // It must not look queued until the next audit.
    if fate.state == ItemState::Queued && jobs.as_ref().is_some_and(Vec::is_empty) {
        fate = Fate::for_review(ItemState::Unaccounted, NO_JOBS);
    }
    let Fate { state, reason, detail, needs_review } = fate;
    let item = Item { source: core.sources.name_of(&item.source).to_owned(), ..item };
    ItemView { item, state, reason, detail, needs_review, has_content, jobs }
}

fn allowlist(core: &Core, stored: &Stored) -> String {
    let sender = stored.sender().unwrap_or("An item with no sender");
    let source = core.sources.of(&stored.item.source).map(|source| &source.plan);
    let is_allowed = source.is_none_or(|source| source.allowlist.allows(stored.sender()));
    let was_dropped = stored.fate.reason == Some(DropReason::NotAllowed);
    match source {
        _ if was_dropped && is_allowed => format!("{sender} was not allowed then, but is now."),
        _ if was_dropped => match &stored.fate.detail {
            Some(why) => format!("{sender} is not allowed: {why}."),
            None => format!("{sender} is not allowed."),
        },
        _ if !is_allowed => format!("{sender} is not allowed now."),
        None => "Its source is no longer configured.".to_owned(),
        Some(source) if source.allow.is_none() => "Its source allows everybody.".to_owned(),
        Some(_) => format!("{sender} is allowed."),
    }
}
