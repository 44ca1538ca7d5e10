//! Which jobs a rule makes next for an item. It touches no store, so it runs outside every transaction.
//!
//! A rule takes an item through up to three kinds of job: a digest entry, then each step in turn, and then
//! the messages of one branch.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::clock::Time;
use crate::rules::{Branch, Rendered, Rule, Subject, Vocabulary, digest_entry_text, step_text};
use crate::store::queue::{Job, NewJob};
use crate::view::v2::JobRole;
use crate::{Answer, Handling, Item, Plan};

/// What a rule goes on with.
pub(crate) enum NextJobs {
    Jobs(Vec<NewJob>),
    /// None of its branches holds, so it sends nothing.
    NoBranch,
}

/// Makes one rule's jobs for one item.
pub(crate) struct JobMaker<'a> {
    pub plan: &'a Plan,
    pub rule: &'a Rule,
    pub subject: &'a Subject<'a>,
}

impl JobMaker<'_> {
    /// For an item that the rule has matched, of whose steps so many have an answer in the subject. Any
    /// template that fails is an error, so that the item is held and nothing is queued.
    pub fn for_match(&self, steps_done: usize, now: Time) -> Result<NextJobs, String> {
        if self.rule.digest.is_some() {
            return self.digest_entries(now);
        }
        match self.declined_replies() {
            Some(jobs) => Ok(NextJobs::Jobs(jobs)),
            None => self.step_or_messages(steps_done, Err),
        }
    }

    /// `Some` if the rule has steps, and all that could follow from them are replies that the item must not
    /// get. No step is then paid for.
    fn declined_replies(&self) -> Option<Vec<NewJob>> {
        if self.rule.definition.via.is_empty() {
            return None;
        }
        let names: BTreeSet<&String> = self.rule.branches.iter().flat_map(|branch| &branch.to).collect();
        let declined = |name: &String| {
            let recipient = self.plan.recipient(name, self.subject.item());
            recipient.is_declined().then(|| NewJob { recipient, ..self.job(name, None) })
        };
        names.into_iter().map(declined).collect::<Option<Vec<_>>>().filter(|jobs| !jobs.is_empty())
    }

    /// After a step has answered. The answer must be stored whatever happens, so a message whose template
    /// fails becomes a job without one, which is refused until the rule is fixed.
    pub fn after_step(&self, steps_done: usize) -> Result<NextJobs, String> {
        self.step_or_messages(steps_done, |_| Ok(None))
    }

    fn step_or_messages(
        &self,
        steps_done: usize,
        on_error: impl FnOnce(String) -> Result<Option<Rendered>, String>,
    ) -> Result<NextJobs, String> {
        if let Some(step) = self.rule.definition.via.get(steps_done) {
            return Ok(NextJobs::Jobs(vec![self.step(step)]));
        }
        let Some(branch) = self.rule.branch_for(self.subject)? else { return Ok(NextJobs::NoBranch) };
        let message = branch.message(self.subject).map(Some).or_else(on_error)?;
        Ok(NextJobs::Jobs(
            each_once(&branch.to).map(|to| self.message(branch, to, message.clone())).collect(),
        ))
    }

    pub fn step(&self, destination: &str) -> NewJob {
        let handles = |name: &String| self.plan.handling(name) != Handling::None;
        // The jobs that follow do not exist yet, so the step keeps the mail or file in place for them.
        let keeps_original = self.rule.digest.is_none() && self.rule.definition.destinations().any(handles);
        let mut message = Rendered { text: step_text(self.subject), ..Rendered::default() };
        if self.plan.carries_files(destination) {
            message.files = self.rule.step_files(self.subject.item());
        }
        NewJob {
            role: JobRole::Step,
            handling: if keeps_original { Handling::Reads } else { Handling::None },
            ..self.job(destination, Some(message))
        }
    }

    pub fn message(&self, branch: &Branch, destination: &str, mut message: Option<Rendered>) -> NewJob {
        let recipient = self.plan.recipient(destination, self.subject.item());
        let sends_files = self.plan.carries_files(destination) && !recipient.is_declined();
        if let Some(message) = message.as_mut().filter(|_| !sends_files) {
            message.files.clear();
        }
        // A folder would take a message without files for the order to save them all.
        if self.plan.handling(destination) == Handling::Saves && branch.selects_files() {
            message =
                message.filter(|message| !message.files.is_empty() || !self.plan.carries_files(destination));
        }
        NewJob {
            recipient,
            branch: branch.number,
            needs_approval: branch.approve,
            handling: self.handling_of_message(destination, message.as_ref()),
            ..self.job(destination, message)
        }
    }

    fn handling_of_message(&self, destination: &str, message: Option<&Rendered>) -> Handling {
        // A mail or file that has been filed looks done, so it stays until its files have gone.
        let has_files = message.is_some_and(|message| !message.files.is_empty());
        match self.plan.destinations.get(destination) {
            _ if self.rule.digest.is_some() => Handling::None,
            Some(known) if known.connector.only_copies() => Handling::Reads,
            _ if has_files => self.plan.handling(destination).max(Handling::Reads),
            _ => self.plan.handling(destination),
        }
    }

    /// One for each destination that the digest goes to first.
    pub fn digest_entries(&self, now: Time) -> Result<NextJobs, String> {
        let (destinations, branch) = match self.rule.definition.via.first() {
            Some(step) => (std::slice::from_ref(step), None),
            None => match self.rule.branch_for(self.subject)? {
                Some(branch) => (&branch.to[..], branch.number),
                None => return Ok(NextJobs::NoBranch),
            },
        };
        let text = Rendered { text: digest_entry_text(self.subject.item()), ..Rendered::default() };
        let entry = |destination| NewJob {
            role: JobRole::DigestEntry,
            branch,
            due: Some(next_digest(self.rule, now)),
            ..self.job(destination, Some(text.clone()))
        };
        Ok(NextJobs::Jobs(each_once(destinations).map(entry).collect()))
    }

    fn job(&self, destination: &str, message: Option<Rendered>) -> NewJob {
        let definition = &self.rule.definition;
        let is_finished_later = !definition.via.is_empty() || definition.digest.is_some();
        NewJob {
            rule_copy: is_finished_later.then(|| definition.clone()),
            ..NewJob::new(&self.subject.item().id, Some(&definition.name), destination, message)
        }
    }
}

pub(crate) fn each_once(names: &[String]) -> impl Iterator<Item = &str> {
    names.iter().enumerate().filter(|(at, name)| !names[..*at].contains(name)).map(|(_, name)| name.as_str())
}

/// When the rule's digest goes next. At once if it has none.
pub(crate) fn next_digest(rule: &Rule, now: Time) -> Time {
    rule.digest.as_ref().and_then(|cron| cron.next_after(now.stamp())).map_or(now, Time::from)
}

/// Folders with different patterns sort an item between them, which is no failure of the others.
pub(crate) fn sort_between_folders(plan: &Plan, item: &Item, jobs: &mut Vec<NewJob>) {
    let saves =
        |job: &NewJob| job.handling != Handling::None && plan.handling(&job.destination) == Handling::Saves;
    let takes = |job: &NewJob| {
        plan.destinations.get(&job.destination).is_some_and(|known| known.connector.takes(item))
    };
    if jobs.iter().any(|job| saves(job) && takes(job)) {
        jobs.retain(|job| !saves(job) || takes(job));
    }
}

/// The rule that finishes what a job began. That is today's rule if it still `fits`, and otherwise the copy
/// in the job.
pub(crate) fn rule_for<'a>(
    plan: &'a Plan,
    job: &Job,
    fits: impl Fn(&Rule) -> bool,
) -> Result<Cow<'a, Rule>, String> {
    let today = job.rule.as_deref().and_then(|name| plan.rule(name));
    if let Some(rule) = today.filter(|rule| rule.digest.is_some() == job.is_for_digest() && fits(rule)) {
        return Ok(Cow::Borrowed(rule));
    }
    let mut copy = job.rule_copy.clone().ok_or("the rule that made it has been removed or rebuilt")?;
    // Whoever has since made the rule ask first does not want its old form to send unasked.
    if today.is_some_and(|rule| rule.branches.iter().any(|branch| branch.approve)) {
        copy.approve = Some(true);
        copy.then.iter_mut().for_each(|branch| branch.approve = None);
    }
    Rule::compile(copy, Vocabulary::default()).map(Cow::Owned).map_err(|(_, error)| error)
}

/// Whether the rule's first steps are the ones that gave these answers.
pub(crate) fn begins_with(rule: &Rule, answers: &[Answer]) -> bool {
    let steps = &rule.definition.via;
    steps.len() >= answers.len() && steps.iter().zip(answers).all(|(step, answer)| *step == answer.step)
}
