//! Offers items to one rule, whatever became of them before.

use std::sync::Arc;

use super::decisions::find_item;
use super::replay::source_of;
use super::unknown_rule;
use crate::intake::enqueue::{Enqueued, Enqueuer, Judged, Occasion};
use crate::intake::{judge, routing};
use crate::plan::SourcePlan;
use crate::rules::{Rule, Subject};
use crate::state::Core;
use crate::store::Commit;
use crate::store::items::{self, Fate, Stored, saving, verdicts};
use crate::store::queue::{self, Job, events, messages, names};
use crate::view::v2::{ItemState, JobRole, Verdict, VerdictResult};
use crate::{Answer, Engine, Error, Item, Plan, digest_edits};

impl Engine {
    /// Returns the rule's verdict on each item. Steps that have answered do not run again. One item that cannot
    /// be offered does not stop the others, and the error is the first one's.
    pub async fn replay_to_rule(&self, ids: &[String], rule: &str) -> Result<Vec<Verdict>, Error> {
        self.shared.change(Core::reopen_stores);
        let mut results = Vec::new();
        for id in ids {
            tokio::task::yield_now().await;
            results.push(self.offer(id, rule).await);
        }
        results.into_iter().collect()
    }

    async fn offer(&self, id: &str, name: &str) -> Result<Verdict, Error> {
        let (plan, mut stored, source) = {
            let core = self.shared.look();
            let stored = find_item(&core, id)?;
            let source = source_of(&core, &stored)?;
            (core.plan.clone(), stored, source)
        };
        let rule = rule_that_reads(&plan, name, &source)?;
        check_hides_no_loss(&plan, &stored, &source)?;
        let answers = stored_answers(&self.shared.look(), id, rule)?;
        let loaded = self.content_for_replay(&stored, &source).await?;
        let is_loaded = loaded.is_some();
        stored.item.content = loaded.unwrap_or(stored.item.content);

        let (item, now) =
            (Item { source: source.name.clone(), ..stored.item.clone() }, self.shared.look().now());
        let judgements =
            vec![judge::by_rule(&plan, rule, &Subject::after(&item, &answers), answers.len(), now)];
        if let Verdict { result: VerdictResult::Failed, detail, .. } = &judgements[0].verdict {
            let cause = detail.as_deref().unwrap_or_default();
            return Err(Error::Refused(format!("the rule \"{name}\" fails on {id}: {cause}")));
        }
        let files = routing::wanted_files(&plan, &item, &judgements);
        let kept = routing::keep_files(&self.shared, &source, &stored, &files).await;
        kept.map_err(|fault| Error::Refused(format!("{id} cannot be replayed: {fault}")))?;

        self.shared.change(|core| {
            if !Arc::ptr_eq(&core.plan, &plan) || stored_answers(core, id, rule)? != answers {
                return Err(Error::Refused(format!(
                    "{id} or the configuration has just changed, so try again"
                )));
            }
            let mut verdicts = verdicts_of(core, &stored)?;
            let earlier = verdicts.iter().position(|verdict| verdict.rule == name);
            // The person has seen that it was skipped, and wants it all the same.
            let ignores_dedupe = earlier.is_some_and(|at| verdicts[at].result == VerdictResult::Duplicate);
            let occasion = Occasion::OneRule { ignores_dedupe };
            let judged = Judged { stored: &stored, item: &item, judgements, direct: None, occasion };
            let Enqueued { verdicts: mut new, has_jobs } = enqueue(core, &plan, judged)?;
            let verdict = new.remove(0);
            match earlier {
                Some(at) => verdicts[at] = verdict.clone(),
                None => verdicts.push(verdict.clone()),
            }
            record(core, &stored, &verdicts, has_jobs, is_loaded).map(|()| verdict)
        })
    }
}

fn rule_that_reads<'a>(plan: &'a Plan, name: &str, source: &SourcePlan) -> Result<&'a Rule, Error> {
    match plan.rule(name).ok_or_else(|| unknown_rule(name))? {
        rule if !rule.is_enabled() => Err(Error::Refused(format!("the rule \"{name}\" is disabled"))),
        rule if !rule.sources.contains(&source.name) => {
            Err(Error::Refused(format!("the rule \"{name}\" does not read the source \"{}\"", source.name)))
        }
        rule => Ok(rule),
    }
}

/// An item with a job counts as queued, which would end the review of one that other rules have not had.
fn check_hides_no_loss(plan: &Plan, stored: &Stored, source: &SourcePlan) -> Result<(), Error> {
    let has_other_ways = stored.direct.is_some() || plan.rules_of(&source.name).nth(1).is_some();
    if stored.fate.needs_review && stored.fate.state != ItemState::Held && has_other_ways {
        return Err(Error::Refused(format!(
            "{} has not reached its other rules either. Replay it without `--rule` for all of them, or dismiss it \
             first to offer it to this one only",
            stored.item.id
        )));
    }
    Ok(())
}

/// What the rule's steps have answered for the item. An error if the rule has sent the item or still may.
fn stored_answers(core: &Core, id: &str, rule: &Rule) -> Result<Vec<Answer>, Error> {
    let (name, steps) = (rule.name(), &rule.definition.via);
    let (jobs, answers) = core.queue.read(|db| {
        let Some((event, _)) = events::find(db, id)? else { return Ok(Default::default()) };
        let mut jobs = queue::jobs_of_event(db, event)?;
        jobs.retain(|job| job.is_of(name));
        Ok((jobs, messages::answers(db, event, name, steps)?))
    })?;
    let has_run = |job: &Job| job.role == JobRole::Step && job.receipt.is_some();
    let is_sent = |job: &Job| job.stage.is_finished() && !job.stage.is_closed_unsent() && !has_run(job);
    let why = if jobs.iter().any(|job| !job.stage.is_finished()) {
        "has already queued"
    } else if jobs.iter().any(is_sent) {
        "has already sent"
    } else if jobs.iter().any(|job| has_run(job) && steps[answers.len()..].contains(&job.destination)) {
        "would have to run a step again, whose answer is no longer stored or no longer fits, for"
    } else {
        return Ok(answers);
    };
    Err(Error::Refused(format!("the rule \"{name}\" {why} {id}")))
}

/// Under the names that their rules have today.
fn verdicts_of(core: &Core, stored: &Stored) -> Result<Vec<Verdict>, Error> {
    let mut verdicts = core.items.read(|db| verdicts::get(db, stored.seq))?.unwrap_or_default();
    core.queue.read(|db| names::update_verdicts(db, &mut verdicts))?;
    Ok(verdicts)
}

fn enqueue(core: &mut Core, plan: &Plan, judged: Judged) -> Result<Enqueued, Error> {
    let now = core.now();
    let enqueued = core.queue.write(Commit::Synced, |db| {
        let mut enqueuer = Enqueuer::new(db, plan, now);
        let event = events::row_of(db, &judged.item.id)?;
        let enqueued = enqueuer.add(judged, event)?;
        enqueuer.finish()?;
        digest_edits::follow(db, plan, now).map(|()| enqueued)
    })?;
    core.destinations.wake_all();
    core.remember_queue();
    Ok(enqueued)
}

/// After a crash before this, the audit finds the jobs and calls the item queued.
fn record(
    core: &mut Core,
    stored: &Stored,
    verdicts: &[Verdict],
    has_jobs: bool,
    is_loaded: bool,
) -> Result<(), Error> {
    let now = core.now();
    core.items.write(Commit::Synced, |db| {
        let Some(stored_now) = items::find(db, &stored.item.id)? else { return Ok(()) };
        if is_loaded {
            saving::replace_content(db, stored_now.seq, &stored.item.content)?;
        }
        // A held item must still be offered to the other rules, and the drainer then writes its fate and verdicts.
        if stored_now.fate.state == ItemState::Held {
            return Ok(());
        }
        if has_jobs {
            items::set_fate(db, stored_now.seq, &Fate::plain(ItemState::Queued), now)?;
        }
        verdicts::Writer::new(db).put(stored_now.seq, verdicts)
    })
}
