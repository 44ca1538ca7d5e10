//! Jobs as people see them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rusqlite::Connection;

use super::{History, known_destination, unknown_id};
use crate::clock::Time;
use crate::store::SqlResult;
use crate::store::queue::history::{self, Page};
use crate::store::queue::lanes::{self, LaneRow};
use crate::store::queue::{self, Job, Stage, events};
use crate::view::v2::{
    Attempt, AttemptOutcome, ComponentRef, JobBrief, JobQuery, JobRole, JobState, JobTrail, JobView,
};
use crate::{Error, Fault, Plan, Scope, health, ids};

impl History {
    /// Newest first.
    pub fn jobs(&self, query: &JobQuery) -> Result<Vec<JobView>, Error> {
        let before = match &query.before {
            Some(id) => self.read_queue(|db| queue::find_job(db, id))?.ok_or_else(|| unknown_id(id))?.seq,
            None => i64::MAX,
        };
        let found: Vec<(Option<Time>, JobView)> = self.read_queue(|db| {
            let mut viewer = Viewer::new(db, &self.plan, self.now);
            let view = |job: Job| Ok((job.failing.filter(|_| job.stage.is_dead_letter()), viewer.view(job)?));
            Viewer::new(db, &self.plan, self.now).find(query, before)?.into_iter().map(view).collect()
        })?;
        let core = &*self.engine.shared.look();
        let mut views = Vec::new();
        for (failing, mut view) in found {
            let age = failing.map(|since| core.age(&ComponentRef::destination(&view.destination), since));
            view.needs_human |= age.is_some_and(|age| age > health::PATIENCE);
            views.push(view);
        }
        // A removed destination's jobs can still be listed, but a mistyped name must not look like an empty list.
        match &query.destination {
            Some(name) if views.is_empty() && query.states.is_none() && query.before.is_none() => {
                known_destination(core, name).map(|()| views)
            }
            _ => Ok(views),
        }
    }
}

fn state_of(stage: Stage, is_blocked: bool) -> JobState {
    super::released::current_states(stage.state(is_blocked))[0]
}

pub(super) struct Viewer<'a> {
    db: &'a Connection,
    plan: &'a Plan,
    /// For each destination seen so far, why its waiting jobs are blocked.
    blocks: BTreeMap<String, Option<Fault>>,
}

impl<'a> Viewer<'a> {
    pub fn new(db: &'a Connection, plan: &'a Plan, _now: Time) -> Self {
        Self { db, plan, blocks: BTreeMap::new() }
    }

    pub fn find(&self, query: &JobQuery, before: i64) -> SqlResult<Vec<Job>> {
        let page = Page {
            destination: query.destination.as_deref(),
            before,
            limit: query.limit.map_or(-1, i64::from),
        };
        let Some(states) = &query.states else { return history::page(self.db, None, page) };
        let mut jobs = Vec::new();
        for stage in [Stage::Delivered, Stage::Dismissed, Stage::Dropped] {
            if states.contains(&state_of(stage, false)) {
                jobs.extend(history::page(self.db, Some(stage), page)?);
            }
        }
        for name in
            lanes::in_use(self.db)?.iter().filter(|name| page.destination.is_none_or(|only| only == *name))
        {
            let lane = lanes::get(self.db, name)?;
            let is_blocked = lane.is_blocked(self.plan.resends(name));
            for stage in lane.stages().filter(|stage| states.contains(&state_of(*stage, is_blocked))) {
                jobs.extend(history::page(self.db, Some(stage), Page { destination: Some(name), ..page })?);
            }
        }
        jobs.sort_by_key(|job| Reverse(job.seq));
        jobs.truncate(query.limit.map_or(usize::MAX, |limit| limit as usize));
        Ok(jobs)
    }

    pub fn state(&mut self, job: &Job) -> SqlResult<JobState> {
        Ok(state_of(job.stage, self.block(job)?.is_some()))
    }

    pub fn brief(&mut self, job: &Job) -> SqlResult<JobBrief> {
        Ok(JobBrief {
            state: self.state(job)?,
            id: job.id.clone(),
            destination: job.destination.clone(),
            hold: None,
        })
    }

    pub fn items_with_job_in(&mut self, state: JobState) -> SqlResult<Vec<String>> {
        let jobs = self.find(&JobQuery { states: Some(vec![state]), ..JobQuery::default() }, i64::MAX)?;
        Ok(jobs.iter().filter_map(|job| ids::item_of_job(&job.id)).collect())
    }

    pub fn counts(&mut self) -> SqlResult<BTreeMap<JobState, u64>> {
        let mut counts = BTreeMap::new();
        for (name, stage, count) in history::count(self.db, 0, history::last_row(self.db)?)? {
            let is_blocked = lanes::get(self.db, &name)?.is_blocked(self.plan.resends(&name));
            *counts.entry(state_of(stage, is_blocked)).or_default() += count;
        }
        Ok(counts)
    }

    fn block(&mut self, job: &Job) -> SqlResult<Option<Fault>> {
        let name = &job.destination;
        if job.stage != Stage::Waiting {
            return Ok(None);
        }
        if !self.blocks.contains_key(name) {
            let lane: LaneRow = lanes::get(self.db, name)?;
            let refusal = lanes::first(self.db, name, Stage::Blocking)?.and_then(|blocker| blocker.fault);
            let fault = lane
                .is_blocked(self.plan.resends(name))
                .then(|| refusal.unwrap_or_else(|| health::restored(name)));
            self.blocks.insert(name.clone(), fault);
        }
        Ok(self.blocks[name].clone())
    }

    pub fn view(&mut self, job: Job) -> SqlResult<JobView> {
        let (state, block) = (self.state(&job)?, self.block(&job)?);
        let asks = job.stage == Stage::InDoubt && !self.plan.resends(&job.destination);
        let mut fault = block.or(job.fault).filter(|_| job.stage != Stage::Sending);
        let text = events::text(self.db, job.seq)?.and_then(|(text, _)| text);
        if let Some(fault) = fault.as_mut().filter(|_| asks) {
            fault.remedy = match self.plan.parts(&job.destination, text.as_deref().unwrap_or_default()) {
                ..=1 => health::DOUBT_REMEDY.to_owned(),
                parts => format!(
                    "Only part {} of {parts} is in doubt. {}",
                    parts.min(job.part + 1),
                    health::DOUBT_REMEDY
                ),
            };
        }
        let carrier = job.carrier.map(|event| queue::jobs_of_event(self.db, event)).transpose()?;
        let is_stuck =
            job.stage.is_dead_letter() && fault.as_ref().is_some_and(|fault| fault.kind.needs_human());
        Ok(JobView {
            item: ids::item_of_job(&job.id).unwrap_or_default(),
            role: JobRole::Message,
            branch: None,
            title: None,
            html: None,
            files: Vec::new(),
            answer: None,
            note: None,
            hold: None,
            held_since: None,
            approved: None,
            text,
            state,
            attempts: job.attempts,
            next_attempt: job.due.filter(|_| !asks).map(Time::stamp),
            created: job.created.stamp(),
            finished: job.stage.is_finished().then(|| job.updated.stamp()),
            receipt: job.receipt,
            digest: carrier.and_then(|jobs| Some(jobs.into_iter().next()?.id)),
            retryable: matches!(state, JobState::Retrying | JobState::InDoubt),
            needs_human: asks || is_stuck || state == JobState::Refused,
            error: fault.as_ref().map(Fault::to_string),
            cause: fault.as_ref().map(|fault| fault.cause.clone()),
            remedy: fault.as_ref().map(|fault| fault.remedy.clone()),
            fault: fault.as_ref().map(|fault| fault.kind),
            detail: fault.and_then(|fault| fault.detail),
            scope: match (job.stage, state) {
                (Stage::Refused, _) => Some(Scope::Message),
                (Stage::Blocking, _) | (_, JobState::Blocked) => Some(Scope::Destination),
                _ => None,
            },
            id: job.id,
            rule: job.rule,
            destination: job.destination,
        })
    }

    pub fn trail(&mut self, job: Job) -> SqlResult<JobTrail> {
        let mut history = history::attempts(self.db, job.seq)?;
        let job = self.view(job)?;
        if let (Some(at), Some(reply)) = (job.finished, job.receipt.clone()) {
            history.push(Attempt { at, outcome: AttemptOutcome::Delivered, reply });
        }
        Ok(JobTrail { job, history })
    }
}
