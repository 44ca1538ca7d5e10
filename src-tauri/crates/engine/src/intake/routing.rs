//! What becomes of one debt: allowlist, presence, rules, jobs.

use std::collections::BTreeSet;

use rusqlite::Connection;

use crate::clock::Time;
use crate::plan::SourcePlan;
use crate::rules::Rule;
use crate::store::SqlResult;
use crate::store::items::Fate;
use crate::store::items::debts::Debt;
use crate::store::queue::events::{self, NewJob};
use crate::store::queue::moves;
use crate::view::{DropReason, ItemState, Verdict, VerdictResult};
use crate::{Handling, Item, Plan, Presence};

pub(super) struct Ruling {
    pub fate: Fate,
    pub verdicts: Vec<Verdict>,
}

pub(super) struct Router<'a> {
    /// The queue, inside a transaction.
    pub db: &'a Connection,
    pub plan: &'a Plan,
    pub source: &'a SourcePlan,
    pub now: Time,
    /// Collects those that got a job.
    pub destinations: &'a mut BTreeSet<String>,
}

impl<'a> Router<'a> {
    /// `None` leaves the debt as it is.
    pub fn route(
        &mut self,
        Debt { stored, replayed }: &Debt,
        presence: Presence,
    ) -> SqlResult<Option<Ruling>> {
        let event = events::received(self.db, &stored.item.id)?;
        // Once there are jobs, it is they that say what became of the item.
        let unless_queued = |fate| if event.is_some() { Fate::plain(ItemState::Queued) } else { fate };
        let plain = |fate| Ok(Some(Ruling { fate: unless_queued(fate), verdicts: Vec::new() }));
        if !replayed && event.is_some_and(|received| received != stored.item.received.into()) {
            // It fired before the item store was replaced. Today's rules must not fire it again.
            return plain(Fate::plain(ItemState::Queued));
        }
        if !self.source.allowlist.allows(stored.sender()) {
            let detail = self.source.connector.why_no_sender(&stored.item.content);
            return plain(Fate { detail, ..Fate::dropped(DropReason::NotAllowed) });
        }
        match presence {
            Presence::Present => {}
            Presence::CannotTell => return Ok(None),
            Presence::Gone => {
                return plain(
                    Fate::dropped(DropReason::Gone).because("it left the source while it was held"),
                );
            }
        }

        let item = Item { source: self.source.name.clone(), ..stored.item.clone() };
        let (verdicts, jobs) = self.jobs(&item, stored.direct.as_deref());
        if !jobs.is_empty() {
            let event = events::put(self.db, Some(&stored.item.source), &item, &stored.reference)?;
            for job in &jobs {
                events::add_job(self.db, event, &item.id, job, self.now)?;
                if *replayed {
                    events::restore_text(self.db, event, &item.id, job)?;
                }
                self.destinations.insert(job.destination.to_owned());
            }
            if *replayed {
                self.destinations.extend(moves::revive(self.db, event, self.now)?);
            }
        }
        let fate = match verdicts.iter().find(|verdict| verdict.result == VerdictResult::Failed) {
            Some(Verdict { rule, detail, .. }) => Fate::for_review(
                ItemState::Held,
                format!("rule \"{rule}\": {}", detail.as_deref().unwrap_or("it failed")),
            ),
            None if jobs.is_empty() => unless_queued(Fate::plain(ItemState::Unmatched)),
            None => Fate::plain(ItemState::Queued),
        };
        Ok(Some(Ruling { fate, verdicts }))
    }

    fn jobs<'b>(&self, item: &Item, direct: Option<&'b str>) -> (Vec<Verdict>, Vec<NewJob<'b>>)
    where
        'a: 'b,
    {
        let (mut verdicts, mut jobs) = (Vec::new(), Vec::new());
        for rule in self.plan.rules_of(&self.source.name) {
            let (verdict, text) = rule.judge_with_text(item);
            verdicts.push(verdict);
            if text.is_some() {
                jobs.extend(rule.first_stops().iter().map(|stop| self.job(rule, stop, text.clone())));
            }
        }
        if let Some(destination) = direct.map(|typed| self.plan.destination_name(typed)) {
            let content = &item.content;
            let text = Some(
                content
                    .text
                    .as_ref()
                    .or(content.title.as_ref())
                    .or(content.url.as_ref())
                    .cloned()
                    .unwrap_or_default(),
            );
            if !jobs
                .iter()
                .any(|job| job.destination == destination && job.text == text && job.recipe.is_none())
            {
                let turn = self.plan.handling(destination);
                jobs.push(NewJob {
                    rule: None,
                    destination,
                    text,
                    result: None,
                    turn,
                    recipe: None,
                    gather_until: None,
                });
            }
        }
        // Folders with different patterns sort an item between them, which is no failure of the others.
        let saves = |job: &NewJob| job.turn == Handling::Saves;
        let takes = |job: &NewJob| {
            self.plan.destinations.get(job.destination).is_some_and(|known| known.connector.takes(item))
        };
        if jobs.iter().any(|job| saves(job) && takes(job)) {
            jobs.retain(|job| !saves(job) || takes(job));
        }
        (verdicts, jobs)
    }

    fn job(&self, rule: &'a Rule, destination: &'a str, text: Option<String>) -> NewJob<'a> {
        let handles = |name: &str| self.plan.handling(name) != Handling::None;
        let turn = match (&rule.digest, &rule.spec.via) {
            (Some(_), _) => Handling::None,
            // What follows the step does not exist yet, so the step keeps the mail or file in place for it.
            (None, Some(via)) if handles(via) || rule.spec.to.iter().any(|to| handles(to)) => Handling::Reads,
            _ => self.plan.handling(destination),
        };
        NewJob {
            rule: Some(&rule.spec.name),
            destination,
            text,
            result: None,
            turn,
            recipe: rule.is_staged().then_some(&rule.spec),
            gather_until: rule
                .digest
                .as_ref()
                .map(|cron| cron.next_after(self.now.stamp()).map_or(self.now, Time::from)),
        }
    }
}
