//! Refused requests, and feeds that are or can be put aside.

use std::cmp::Reverse;

use super::{Finding, Survey};
use crate::error::Reported;
use crate::state::SourceState;
use crate::store::items::source_notes::{self, NoteRow, PutAside};
use crate::view::{Action, ComponentRef};
use crate::wording::count;
use crate::{Fault, Refusals, ids};

/// With fewer feeds, the action of a failing one is to fix it.
const MANY_FEEDS: usize = 3;
const ASIDE_CONSEQUENCE: &str = "put aside until it works again";

/// Call it after the sources' failures were added.
pub(super) fn survey(survey: &mut Survey) {
    let read = |db: &_| Ok((source_notes::all(db)?, source_notes::all(db)?));
    let (refused, aside) = survey.core.items.read(read).reported().unwrap_or_default();
    refused.into_iter().for_each(|row| add_refusals(survey, row));
    aside.into_iter().for_each(|row| put_aside(survey, row));
    offer_to_put_aside(survey);
}

fn add_refusals(survey: &mut Survey, NoteRow { seq, uid, since, note }: NoteRow<Refusals>) {
    let (name, on) = super::sources::owner(survey, &uid);
    let mut counts = Vec::from_iter(note.counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    let total = counts.iter().fold(0, |total: u64, (_, count)| total.saturating_add(*count));
    let causes: Vec<_> = counts.iter().map(|(cause, number)| format!("{number}: {cause}")).collect();
    let remedy = "If they were yours, fix the sender and send them again. Then dismiss this.";
    let fault = Fault::setup(format!("{name} refused requests"), remedy).with_detail(causes.join("; "));
    let finding = Finding::new(&on, fault, format!("{} to {name} refused", count(total, "request")), since);
    let finding = finding.urgent(note.needs_human).action(Action::Dismiss { id: ids::notice(seq) });
    survey.add(Finding { id: format!("requests:{name}"), ..finding });
}

/// Leaves the source one reason, which is no problem, in place of its failure and its silence.
fn put_aside(survey: &mut Survey, NoteRow { uid, since, note, .. }: NoteRow<PutAside>) {
    let source = survey.core.sources.of(&uid);
    let Some(source) = source.filter(|it| it.plan.enabled && it.plan.stored_place() == note.place) else {
        return;
    };
    let on = ComponentRef::source(&source.plan.name);
    survey.findings.retain(|finding| !(finding.on == on && finding.is_of_fetching));
    let fault = match &source.report().failure {
        Some(failure) => failure.fault.clone(),
        None => Fault::passing(note.cause.unwrap_or_else(|| "The feed could not be read".to_owned())),
    };
    let remedy = "Waybill keeps trying it. Correct its address, or remove it.".to_owned();
    let consequence = format!("{ASIDE_CONSEQUENCE}: {}", fault.cause);
    let finding = Finding::new(&on, Fault { remedy, ..fault }, consequence, since);
    survey.add(Finding { is_problem: false, ..finding.urgent(false) });
}

/// Gives the problem of dead feeds the action that puts them aside, where other feeds work.
fn offer_to_put_aside(survey: &mut Survey) {
    let is_feed = |source: &&SourceState| source.plan.enabled && source.plan.connector.can_be_put_aside();
    let feeds: Vec<_> = survey.core.sources.iter().filter(is_feed).collect();
    if feeds.len() < MANY_FEEDS || feeds.iter().all(|feed| feed.report().failure.is_some()) {
        return;
    }
    for feed in feeds {
        let Some(failure) = &feed.report().failure else { continue };
        let (on, cause) = (ComponentRef::source(&feed.plan.name), &failure.fault.cause);
        let is_failure = |finding: &&mut Finding| finding.is_problem && finding.fault.cause == *cause;
        let mut alike: Vec<_> = survey.findings.iter_mut().filter(is_failure).collect();
        let id = if alike.len() == 1 { ids::feed(&feed.plan.name) } else { ids::failing_feeds(cause) };
        if let Some(finding) = alike.iter_mut().find(|finding| finding.on == on) {
            finding.fault.remedy += " Dismiss this to put the feed aside until it works again.";
            finding.action = Some(Action::Dismiss { id });
        }
    }
}
