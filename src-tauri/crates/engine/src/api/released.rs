//! The first release's ways to read the history. Each asks [`super::History`] and converts the answer.
//!
//! They block their caller. New code uses [`Engine::history`] on a thread that may block.

use std::collections::BTreeMap;
use std::path::Path;

use crate::view::{
    Audit, Day, ItemQuery, ItemView, JobBrief, JobQuery, JobState, JobTrail, JobView, Preview,
    PreviewMessage, TurnedAway, Verdict, VerdictResult, Why, v2,
};
use crate::{Engine, Error, RuleDefinition, RuleSpec};

impl Engine {
    /// Newest first.
    pub fn items(&self, query: &ItemQuery) -> Result<Vec<ItemView>, Error> {
        let ItemQuery { source, state, job_state, needs_review, search, since, until, before, limit } =
            query.clone();
        let query = v2::ItemQuery {
            source,
            state,
            job_state: None,
            needs_review,
            search,
            since,
            until,
            before,
            limit,
            ..v2::ItemQuery::default()
        };
        self.history().items_with_job_in(&query, job_state.map_or(&[], current_states)).map(convert)
    }

    /// Takes the id of an item, or of one of its jobs.
    pub fn why(&self, id: &str) -> Result<Why, Error> {
        let v2::Why { item, allowlist, rules, jobs, error } = self.history().why(id)?;
        Ok(Why { item: item.into(), allowlist, rules: convert(rules), jobs: convert(jobs), error })
    }

    /// Newest first.
    pub fn jobs(&self, query: &JobQuery) -> Result<Vec<JobView>, Error> {
        let JobQuery { destination, states, before, limit } = query.clone();
        let states = states.map(|states| states.into_iter().flat_map(current_states).copied().collect());
        self.history()
            .jobs(&v2::JobQuery { destination, states, before, limit, ..Default::default() })
            .map(convert)
    }

    /// A draft if given, or else the named rule or all of them. `limit` counts each source's items; 0 gives all.
    pub fn preview(
        &self,
        rule: Option<&str>,
        draft: Option<&RuleSpec>,
        limit: u32,
    ) -> Result<Vec<Preview>, Error> {
        let draft = draft.cloned().map(RuleDefinition::from);
        self.history().preview(rule, draft.as_ref(), limit).map(convert)
    }

    /// Senders whose items were dropped and who are still not allowed, the most recent first.
    pub fn turned_away(&self) -> Result<Vec<TurnedAway>, Error> {
        self.history().turned_away()
    }

    /// The last 30 local days, oldest first.
    pub fn chart(&self) -> Result<Vec<Day>, Error> {
        Ok(self.history().chart()?.into_iter().map(|counts| counts.day).collect())
    }

    /// Both copies are of the same moment.
    pub fn backup(&self, folder: &Path) -> Result<(), Error> {
        self.history().backup(folder)
    }

    pub async fn audit(&self) -> Audit {
        let v2::Audit {
            items,
            baseline,
            held,
            dropped,
            unmatched,
            queued,
            unaccounted,
            dismissed,
            jobs,
            errors,
        } = self.run_audit().await;
        let jobs = jobs.map(|counts| {
            let mut merged = BTreeMap::new();
            for (state, count) in counts {
                *merged.entry(state.into()).or_default() += count;
            }
            merged
        });
        Audit { items, baseline, held, dropped, unmatched, queued, unaccounted, dismissed, jobs, errors }
    }
}

fn convert<T, U: From<T>>(all: Vec<T>) -> Vec<U> {
    all.into_iter().map(U::from).collect()
}

/// The states that read as this released one.
pub(super) fn current_states(state: JobState) -> &'static [v2::JobState] {
    match state {
        JobState::Waiting => &[v2::JobState::Waiting, v2::JobState::OnHold],
        JobState::Blocked => &[v2::JobState::Blocked],
        JobState::Sending => &[v2::JobState::Sending],
        JobState::Delivered => &[v2::JobState::Delivered],
        JobState::Retrying => &[v2::JobState::Retrying],
        JobState::Refused => &[v2::JobState::Refused],
        JobState::InDoubt => &[v2::JobState::InDoubt],
        JobState::Dismissed => &[v2::JobState::Dismissed],
        JobState::Dropped => &[v2::JobState::Dropped],
    }
}

impl From<v2::JobState> for JobState {
    fn from(state: v2::JobState) -> Self {
        match state {
            v2::JobState::Waiting | v2::JobState::OnHold => Self::Waiting,
            v2::JobState::Blocked => Self::Blocked,
            v2::JobState::Sending => Self::Sending,
            v2::JobState::Delivered => Self::Delivered,
            v2::JobState::Retrying => Self::Retrying,
            v2::JobState::Refused => Self::Refused,
            v2::JobState::InDoubt => Self::InDoubt,
            v2::JobState::Dismissed => Self::Dismissed,
            v2::JobState::Dropped => Self::Dropped,
        }
    }
}

impl From<v2::ItemView> for ItemView {
    fn from(view: v2::ItemView) -> Self {
        let v2::ItemView { item, state, reason, detail, needs_review, has_content, jobs } = view;
        Self { item, state, reason, detail, needs_review, has_content, jobs: jobs.map(convert) }
    }
}

impl From<v2::JobBrief> for JobBrief {
    fn from(v2::JobBrief { id, destination, state, .. }: v2::JobBrief) -> Self {
        Self { id, destination, state: state.into() }
    }
}

impl From<v2::JobView> for JobView {
    fn from(job: v2::JobView) -> Self {
        Self {
            id: job.id,
            item: job.item,
            rule: job.rule,
            destination: job.destination,
            text: job.text,
            state: job.state.into(),
            attempts: job.attempts,
            next_attempt: job.next_attempt,
            created: job.created,
            finished: job.finished,
            receipt: job.receipt,
            digest: job.digest,
            retryable: job.retryable,
            needs_human: job.needs_human,
            error: job.error,
            cause: job.cause,
            detail: job.detail,
            remedy: job.remedy,
            fault: job.fault,
            scope: job.scope,
        }
    }
}

impl From<v2::JobTrail> for JobTrail {
    fn from(v2::JobTrail { job, history }: v2::JobTrail) -> Self {
        Self { job: job.into(), history }
    }
}

impl From<v2::Verdict> for Verdict {
    fn from(v2::Verdict { rule, result, detail, .. }: v2::Verdict) -> Self {
        use v2::VerdictResult::{Duplicate, Failed, Matched, NoBranch, NotMatched, Stopped};
        let result = match result {
            Matched => VerdictResult::Matched,
            NotMatched | NoBranch | Duplicate | Stopped => VerdictResult::NotMatched,
            Failed => VerdictResult::Failed,
        };
        Self { rule, result, detail }
    }
}

impl From<v2::Preview> for Preview {
    fn from(v2::Preview { item, allowed, verdict, messages }: v2::Preview) -> Self {
        let message = |v2::PreviewMessage { destination, parts, .. }| PreviewMessage { destination, parts };
        Self { item, allowed, verdict: verdict.into(), messages: messages.into_iter().map(message).collect() }
    }
}

impl From<Verdict> for v2::Verdict {
    fn from(Verdict { rule, result, detail }: Verdict) -> Self {
        let result = match result {
            VerdictResult::Matched => v2::VerdictResult::Matched,
            VerdictResult::NotMatched => v2::VerdictResult::NotMatched,
            VerdictResult::Failed => v2::VerdictResult::Failed,
        };
        Self { rule, result, detail, failed_part: None, duplicate_of: None }
    }
}
