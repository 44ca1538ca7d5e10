//! Stores the jobs that the rules made for an item. What needs the queue is decided here: `dedupe`, `limit`,
//! and whether the same work was queued before.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::Connection;

use super::dedupe::Dedupe;
use super::judge::Judgement;
use crate::clock::Time;
use crate::next_jobs::sort_between_folders;
use crate::store::SqlResult;
use crate::store::items::Stored;
use crate::store::queue::{self, Job, NewJob, Stage, events, messages, moves, rules};
use crate::view::v2::{JobRole, Verdict};
use crate::{Item, Plan};

/// Why the rules were asked about an item.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occasion {
    /// It is new, or its debt has outlasted a crash or a rule that failed.
    Drain,
    /// A person replays it, which reopens the jobs that the allowlist dropped.
    Replay,
    /// A person offers it to one rule, which replaces the jobs of that rule that were closed unsent.
    OneRule { ignores_dedupe: bool },
}

/// An item, and what the rules made of it.
pub(crate) struct Judged<'a> {
    pub stored: &'a Stored,
    /// With the name of its source, where `stored` has the uid.
    pub item: &'a Item,
    pub judgements: Vec<Judgement<'a>>,
    pub direct: Option<NewJob>,
    pub occasion: Occasion,
}

pub(crate) struct Enqueued {
    pub verdicts: Vec<Verdict>,
    pub has_jobs: bool,
}

/// Works inside one transaction of the queue.
pub(crate) struct Enqueuer<'a> {
    db: &'a Connection,
    plan: &'a Plan,
    now: Time,
    /// The destinations that got a job.
    destinations: BTreeSet<String>,
    /// How many items each rule has made jobs for.
    matches: BTreeMap<String, u64>,
}

impl<'a> Enqueuer<'a> {
    pub fn new(db: &'a Connection, plan: &'a Plan, now: Time) -> Self {
        Self { db, plan, now, destinations: BTreeSet::new(), matches: BTreeMap::new() }
    }

    /// `event` is the row of the item's event, if it has one.
    pub fn add(&mut self, judged: Judged, event: Option<i64>) -> SqlResult<Enqueued> {
        let Judged { stored, item, mut judgements, direct, occasion } = judged;
        let (db, now) = (self.db, self.now);
        let existing = event.map(|event| queue::jobs_of_event(db, event)).transpose()?.unwrap_or_default();
        if occasion == Occasion::Replay {
            let all = judgements.iter().flat_map(|judgement| &judgement.jobs).chain(&direct);
            self.reopen_dropped(&existing, &all.collect::<Vec<_>>())?;
        }
        let (mut jobs, mut taken) = (Vec::new(), Vec::new());
        for judgement in &mut judgements {
            self.leave_out_work_done(judgement, &existing, occasion)?;
            if !judgement.jobs.is_empty() && existing.iter().all(|job| !job.is_of(judgement.rule.name())) {
                self.check_dedupe_and_limit(judgement, item, occasion)?;
            }
            let hash = judgement.dedupe_hash.take().filter(|_| !judgement.jobs.is_empty());
            taken.extend(hash.map(|hash| (judgement.rule.name(), hash)));
            jobs.append(&mut judgement.jobs);
        }
        if let Some(mut direct) = direct
            && !existing.iter().any(Job::is_direct)
            && !jobs.iter().any(|job| is_same_message(job, &direct))
            && !self.is_sent_by_any(&direct, existing.iter().filter(|job| job.rule_copy.is_none()))?
        {
            direct.is_over_limit = !self.passes_limit_of_agent(&direct)?;
            jobs.push(direct);
        }
        sort_between_folders(self.plan, item, &mut jobs);

        let event = match event {
            // Its content may have been pruned.
            Some(event) if occasion != Occasion::Drain || !jobs.is_empty() => {
                events::put_content(db, event, &item.content).map(|()| Some(event))?
            }
            None if !jobs.is_empty() => {
                Some(events::insert(db, Some(&stored.item.source), item, &stored.reference)?)
            }
            unchanged => unchanged,
        };
        if let Some(event) = event {
            jobs.iter().try_for_each(|job| job.put(db, event, &existing, now))?;
            taken.iter().try_for_each(|(rule, hash)| rules::take(db, rule, hash, event, now))?;
        }
        self.destinations.extend(jobs.into_iter().map(|job| job.destination));
        let verdicts = judgements.into_iter().map(|judgement| judgement.verdict).collect();
        Ok(Enqueued { verdicts, has_jobs: event.is_some() })
    }

    /// Returns the destinations that got a job.
    pub fn finish(self) -> SqlResult<BTreeSet<String>> {
        for (rule, matches) in &self.matches {
            rules::count_matches(self.db, rule, *matches, self.now)?;
        }
        Ok(self.destinations)
    }

    /// A declined reply, and a job whose message was pruned, need the rules to have made them again.
    fn reopen_dropped(&mut self, existing: &[Job], made_now: &[&NewJob]) -> SqlResult<()> {
        for job in existing.iter().filter(|job| job.stage == Stage::Dropped) {
            if !job.was_declined() && messages::is_stored(self.db, job)? {
                moves::requeue(self.db, job, self.now)?;
            } else if let Some(new) = made_now.iter().find(|new| new.is_same_work(job)) {
                new.replace(self.db, job, self.now)?;
            }
            self.destinations.insert(job.destination.clone());
        }
        Ok(())
    }

    /// Neither a crash, a replay nor a rename makes a second job for the same work.
    fn leave_out_work_done(
        &self,
        judgement: &mut Judgement,
        existing: &[Job],
        occasion: Occasion,
    ) -> SqlResult<()> {
        let rule = judgement.rule;
        let own: Vec<&Job> = existing.iter().filter(|job| job.is_of(rule.name())).collect();
        match occasion {
            Occasion::OneRule { .. } => {}
            // The rule may send to further destinations by now.
            Occasion::Replay if !own.is_empty() && own.iter().all(|job| job.stage == Stage::Dropped) => {
                judgement.jobs.retain(|new| !own.iter().any(|job| new.is_same_work(job)));
            }
            _ if !own.is_empty() => *judgement = Judgement::matched_earlier(rule),
            // A rule that was renamed and changed at once is not recognised, and its jobs keep the old name.
            _ => {
                let is_left_over =
                    |job: &&Job| job.rule.as_ref().is_some_and(|name| self.plan.rule(name).is_none());
                for new in std::mem::take(&mut judgement.jobs) {
                    if !self.is_sent_by_any(&new, existing.iter().filter(is_left_over))? {
                        judgement.jobs.push(new);
                    }
                }
            }
        }
        Ok(())
    }

    fn is_sent_by_any<'j>(&self, new: &NewJob, stored: impl Iterator<Item = &'j Job>) -> SqlResult<bool> {
        for job in stored.filter(|job| job.destination == new.destination && job.role == new.role) {
            if Some(&messages::text(self.db, job)?) == new.message.as_ref().map(|message| &message.text) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Counts the message, if an agent with a `limit` sent it.
    fn passes_limit_of_agent(&self, direct: &NewJob) -> SqlResult<bool> {
        let limited = |rule| Some((rule, self.plan.agents.get(crate::agent_of_rule(rule)?)?.limit?));
        let found = direct.rule.as_deref().and_then(limited);
        found.map_or(Ok(true), |(rule, limit)| rules::pass_limit(self.db, rule, limit, self.now))
    }

    /// For the first jobs that a rule makes for an item.
    fn check_dedupe_and_limit(
        &mut self,
        judgement: &mut Judgement,
        item: &Item,
        occasion: Occasion,
    ) -> SqlResult<()> {
        let rule = judgement.rule;
        if let Some(hash) = &judgement.dedupe_hash
            && occasion != (Occasion::OneRule { ignores_dedupe: true })
        {
            let dedupe = Dedupe { db: self.db, plan: self.plan, rule, now: self.now };
            if let Some(earlier) = dedupe.earlier_item(hash)?.filter(|id| *id != item.id) {
                *judgement = Judgement::duplicate(rule, earlier);
                return Ok(());
            }
            dedupe.take_out_of_digests(hash, &item.id)?;
        }
        // Otherwise a run of newsletters would use the limit up, and hold the replies to people.
        let sends_nothing = judgement.jobs.iter().all(|job| job.recipient.is_declined());
        if let Some(limit) = rule.limit.filter(|_| !sends_nothing)
            && !rules::pass_limit(self.db, rule.name(), limit, self.now)?
        {
            judgement.jobs.iter_mut().for_each(|job| job.is_over_limit = true);
        }
        *self.matches.entry(rule.name().to_owned()).or_default() += 1;
        Ok(())
    }
}

/// An item that names its destination is not sent there twice if a rule sends the same text at once.
fn is_same_message(of_rule: &NewJob, direct: &NewJob) -> bool {
    let text = |job: &NewJob| job.message.as_ref().map(|message| message.text.clone());
    of_rule.destination == direct.destination
        && of_rule.role == JobRole::Message
        && text(of_rule) == text(direct)
}
