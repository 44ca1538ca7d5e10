//! Turns stored jobs into what people see.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::Connection;

use crate::clock::Time;
use crate::holds::{Hold, Reason, Unstored};
use crate::store::SqlResult;
use crate::store::queue::destinations::{self, DestinationRow};
use crate::store::queue::history::{self, Page};
use crate::store::queue::{self, Job, Stage, events, messages};
use crate::view::v2::{
    Attempt, AttemptOutcome, JobBrief, JobHold, JobQuery, JobRole, JobState, JobTrail, JobView,
};
use crate::{Attachment, Fault, Plan, Scope, health, ids};

pub(crate) struct Viewer<'a> {
    db: &'a Connection,
    plan: &'a Plan,
    now: Time,
    /// The destinations that were looked at so far.
    destinations: BTreeMap<String, (DestinationRow, Option<Hold>)>,
    /// By event, the job of each digest that was looked at so far.
    digests: BTreeMap<i64, Option<Job>>,
}

/// Where a job stands.
struct Standing {
    state: JobState,
    hold: Option<Hold>,
    fault: Option<Fault>,
}

impl<'a> Viewer<'a> {
    pub fn new(db: &'a Connection, plan: &'a Plan, now: Time) -> Self {
        Self { db, plan, now, destinations: BTreeMap::new(), digests: BTreeMap::new() }
    }

    /// The entries of a digest that is stuck are not listed by that state, since the digest is the
    /// one message to decide on.
    pub fn find(&mut self, query: &JobQuery, before: i64) -> SqlResult<Vec<Job>> {
        let oldest_first = query.oldest_first == Some(true);
        let page = Page {
            destination: query.destination.as_deref(),
            rule: query.rule.as_deref(),
            before,
            limit: query.limit.filter(|_| !oldest_first && query.hold.is_none()).map_or(-1, i64::from),
        };
        let mut jobs = match &query.states {
            Some(states) => self.in_states(states, page)?,
            None => history::page(self.db, None, page)?,
        };
        if query.states.as_ref().is_some_and(|states| states.contains(&JobState::Waiting)) {
            jobs.extend(self.carried_in(JobState::Waiting, page)?);
        }
        if query.hold.is_some() {
            for job in std::mem::take(&mut jobs) {
                jobs.extend((self.brief(&job)?.hold == query.hold).then_some(job));
            }
        }
        jobs.sort_by_key(|job| if oldest_first { job.seq } else { -job.seq });
        jobs.truncate(query.limit.map_or(usize::MAX, |limit| limit as usize));
        Ok(jobs)
    }

    /// The ids of the items that have a job in this state, which those in a digest share with it.
    pub fn items_with_job_in(&mut self, state: JobState) -> SqlResult<Vec<String>> {
        let page = Page { destination: None, rule: None, before: i64::MAX, limit: -1 };
        let jobs = [self.in_states(&[state], page)?, self.carried_in(state, page)?].concat();
        let items: BTreeSet<String> = jobs.iter().filter_map(|job| ids::item_of_job(&job.id)).collect();
        Ok(items.into_iter().collect())
    }

    /// Without the carried entries of digests.
    fn in_states(&mut self, states: &[JobState], page: Page) -> SqlResult<Vec<Job>> {
        let mut jobs = Vec::new();
        for stage in [Stage::Delivered, Stage::Dismissed, Stage::Dropped] {
            if states.contains(&stage.state()) {
                jobs.extend(history::page(self.db, Some(stage), page)?);
            }
        }
        for name in self.destinations_of(page)? {
            let (row, hold) = self.destination(&name)?.clone();
            for stage in row.stages().collect::<BTreeSet<_>>() {
                let state =
                    hold.filter(|_| stage == Stage::Waiting).map_or(stage.state(), |hold| hold.state());
                if stage != Stage::Carried && states.contains(&state) {
                    jobs.extend(history::page(
                        self.db,
                        Some(stage),
                        Page { destination: Some(&name), ..page },
                    )?);
                }
            }
        }
        Ok(jobs)
    }

    fn carried_in(&mut self, state: JobState, page: Page) -> SqlResult<Vec<Job>> {
        let mut found = Vec::new();
        for name in self.destinations_of(page)? {
            let all = Page { destination: Some(&name), limit: -1, ..page };
            for entry in history::page(self.db, Some(Stage::Carried), all)? {
                if self.standing(&entry)?.state == state {
                    found.push(entry);
                }
            }
        }
        Ok(found)
    }

    fn destinations_of(&self, page: Page) -> SqlResult<Vec<String>> {
        let mut names = destinations::in_use(self.db)?;
        names.retain(|name| page.destination.is_none_or(|only| only == name));
        Ok(names)
    }

    /// How many jobs are in each state.
    pub fn counts(&mut self) -> SqlResult<BTreeMap<JobState, u64>> {
        let mut counts = BTreeMap::new();
        for (state, count) in self.counts_by_rule()?.into_values().flatten() {
            *counts.entry(state).or_default() += count;
        }
        Ok(counts)
    }

    pub fn counts_by_rule(&mut self) -> SqlResult<BTreeMap<Option<String>, BTreeMap<JobState, u64>>> {
        let mut counts: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for (job, count) in history::groups(self.db)? {
            let state = self.standing(&job)?.state;
            *counts.entry(job.rule).or_default().entry(state).or_default() += count;
        }
        Ok(counts)
    }

    pub fn brief(&mut self, job: &Job) -> SqlResult<JobBrief> {
        let Standing { state, hold, .. } = self.standing(job)?;
        let (id, destination) = (job.id.clone(), job.destination.clone());
        Ok(JobBrief { id, destination, role: job.role, state, hold: hold.and_then(|hold| hold.name()) })
    }

    /// The state of a job in this stage, for a caller that has not read the job and so knows of no digest.
    pub fn state_of(&mut self, stage: Stage, destination: &str) -> SqlResult<(JobState, Option<JobHold>)> {
        Ok(match (stage, self.destination(destination)?.1) {
            (Stage::Waiting, Some(hold)) => (hold.state(), hold.name()),
            (Stage::AwaitingApproval, _) => (JobState::OnHold, Some(JobHold::Approval)),
            (Stage::OverLimit, _) => (JobState::OnHold, Some(JobHold::Limit)),
            _ => (stage.state(), None),
        })
    }

    pub fn view(&mut self, job: Job) -> SqlResult<JobView> {
        let Standing { state, hold, mut fault } = self.standing(&job)?;
        let hold = hold.filter(|hold| hold.name().is_some());
        let stored = messages::get(self.db, &job)?.unwrap_or_default();
        let asks = job.stage == Stage::InDoubt && !self.plan.resends(&job.destination);
        if let Some(fault) = fault.as_mut().filter(|_| asks) {
            fault.remedy = doubt_remedy(&job, self.plan.parts(&job.destination, stored.message.as_ref()));
        }
        let is_stuck = job.stage.is_dead_letter() && fault.as_ref().is_some_and(|it| it.kind.needs_human());
        let positions = stored.message.as_ref().map_or(&[][..], |message| &message.files);
        let files = self.files(&job, positions)?;
        let (text, title, html) =
            stored.message.map_or_else(Default::default, |it| (Some(it.text), it.title, it.html));
        let agent = job.agent().map(str::to_owned);
        Ok(JobView {
            item: ids::item_of_job(&job.id).unwrap_or_default(),
            role: job.role,
            branch: job.branch,
            text,
            title,
            html,
            files,
            answer: stored.answer,
            state,
            hold: hold.and_then(|hold| hold.name()),
            held_since: hold.map(|hold| hold.since.max(job.created).stamp()),
            approved: job.approved.map(Time::stamp),
            attempts: job.attempts,
            next_attempt: self.next_attempt(&job, hold)?.filter(|_| !asks).map(Time::stamp),
            created: job.created.stamp(),
            finished: job.stage.is_finished().then(|| job.updated.stamp()),
            digest: self.digest_job(&job)?.map(|digest| digest.id),
            retryable: matches!(state, JobState::Retrying | JobState::InDoubt),
            needs_human: asks || is_stuck || state == JobState::Refused || job.stage.is_held(),
            error: fault.as_ref().map(Fault::to_string),
            cause: fault.as_ref().map(|fault| fault.cause.clone()),
            remedy: fault.as_ref().map(|fault| fault.remedy.clone()),
            fault: fault.as_ref().map(|fault| fault.kind),
            detail: fault.and_then(|fault| fault.detail),
            scope: match (job.stage, state) {
                (Stage::Refused | Stage::Unreadable, _) => Some(Scope::Message),
                (Stage::Blocking, _) | (_, JobState::Blocked) => Some(Scope::Destination),
                _ => None,
            },
            // A step that is refused for its rule's branches has a receipt, but has not ended.
            receipt: job.receipt.filter(|_| job.stage == Stage::Delivered),
            note: job.note,
            id: job.id,
            rule: job.rule.filter(|_| agent.is_none()),
            agent,
            destination: job.destination,
            recipient: job.recipient,
        })
    }

    pub fn trail(&mut self, job: Job) -> SqlResult<JobTrail> {
        let mut history = history::attempts(self.db, &job)?;
        let job = self.view(job)?;
        if let (Some(at), Some(reply)) = (job.finished, job.receipt.clone()) {
            history.push(Attempt { at, outcome: AttemptOutcome::Delivered, reply });
        }
        Ok(JobTrail { job, history })
    }

    fn standing(&mut self, job: &Job) -> SqlResult<Standing> {
        let fault = job.fault.clone().filter(|_| job.stage != Stage::Sending);
        let own = Standing { state: job.stage.state(), hold: Hold::of_job(job), fault };
        match job.stage {
            Stage::Carried => match self.digest_job(job)?.filter(|it| it.role != JobRole::DigestEntry) {
                Some(digest) if digest.stage != Stage::Sending => self.standing(&digest),
                _ => Ok(own),
            },
            Stage::Waiting => {
                let (row, Some(hold)) = self.destination(&job.destination)? else { return Ok(own) };
                let fault = match hold.reason {
                    Reason::Blocked => row.blocker.as_ref().and_then(|blocker| blocker.fault.clone()),
                    Reason::Restored => Some(health::restored(&job.destination)),
                    _ => own.fault,
                };
                Ok(Standing { state: hold.state(), hold: Some(*hold), fault })
            }
            _ => Ok(own),
        }
    }

    fn destination(&mut self, name: &str) -> SqlResult<&(DestinationRow, Option<Hold>)> {
        if !self.destinations.contains_key(name) {
            let (row, plan) = (destinations::get(self.db, name)?, self.plan.destinations.get(name));
            let hold = Hold::of_destination(plan.map(|it| &**it), &row, Unstored::default(), self.now);
            self.destinations.insert(name.to_owned(), (row, hold));
        }
        Ok(&self.destinations[name])
    }

    /// For a digest entry, the job that says most about its digest: one that is stuck, or else one that is
    /// unfinished, or else the first.
    fn digest_job(&mut self, entry: &Job) -> SqlResult<Option<Job>> {
        let Some(event) = entry.digest else { return Ok(None) };
        if !self.digests.contains_key(&event) {
            let rank =
                |job: &Job| (!job.stage.is_dead_letter(), !job.stage.is_held(), job.stage.is_finished());
            self.digests.insert(event, queue::jobs_of_event(self.db, event)?.into_iter().min_by_key(rank));
        }
        Ok(self.digests[&event].clone())
    }

    /// Nothing is tried before quiet hours end.
    fn next_attempt(&mut self, job: &Job, hold: Option<Hold>) -> SqlResult<Option<Time>> {
        let quiet_end =
            |hold: Option<Hold>| hold.filter(|hold| hold.reason == Reason::Quiet).map(|it| it.until);
        Ok(match job.due {
            Some(due) if job.stage.is_dead_letter() => {
                Some(due).max(quiet_end(self.destination(&job.destination)?.1))
            }
            due => due.or(quiet_end(hold)),
        })
    }

    fn files(&self, job: &Job, positions: &[usize]) -> SqlResult<Vec<Attachment>> {
        if positions.is_empty() {
            return Ok(Vec::new());
        }
        let all = events::get(self.db, job.event)?.item.content.attachments;
        Ok(positions.iter().filter_map(|position| all.get(*position).cloned()).collect())
    }
}

fn doubt_remedy(job: &Job, parts: usize) -> String {
    match parts {
        ..=1 => health::DOUBT_REMEDY.to_owned(),
        _ => {
            format!("Only part {} of {parts} is in doubt. {}", parts.min(job.part + 1), health::DOUBT_REMEDY)
        }
    }
}
