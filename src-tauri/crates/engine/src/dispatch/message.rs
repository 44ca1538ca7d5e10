//! Makes the message of a job whose template failed earlier, or that a person retried.

use std::sync::LazyLock;

use regex::Regex;

use super::digest;
use crate::next_jobs::{JobMaker, begins_with, rule_for};
use crate::plan::DestinationPlan;
use crate::rules::{Branch, Rendered, Rule, Subject};
use crate::state::{Shared, log};
use crate::store::Commit;
use crate::store::queue::{self, Job, NewJob, digests, events, messages, moves};
use crate::{Answer, Error, Fault, Item, Plan, RuleDefinition, guard};

/// What today's rule says about a job's message.
enum Made {
    Message(Box<NewJob>),
    /// No rule sends to the job's destination any more, so the stored message stays if there is one.
    Unchanged(Fault),
    Failed(Fault),
}

/// Stores the message, or refuses the job.
pub(super) async fn make(shared: &Shared, job: &Job) -> Result<(), Error> {
    let item = item_of(shared, job).await?;
    let (plan, epoch, answers, stored) = {
        let core = shared.look();
        let read = |db: &_| Ok((messages::answers_before(db, job)?, messages::get(db, job)?));
        let (answers, stored) = core.queue.read(read)?;
        (core.plan.clone(), core.epoch(), answers, stored.and_then(|stored| stored.message))
    };
    let (has_message, had_files) =
        (stored.is_some(), stored.is_some_and(|message| !message.files.is_empty()));
    let (for_thread, copy) = (plan.clone(), job.clone());
    let made =
        guard::caught(guard::off_thread(move || render(&for_thread, &copy, &item, &answers, had_files)))
            .await;
    let made = made.unwrap_or_else(Made::Failed);
    shared.change(|core| {
        // The job is picked again, and its message is then made by the new configuration.
        if !core.is_current(epoch, &plan) {
            return Ok(());
        }
        let now = core.now();
        let refusal = core.queue.write(Commit::Synced, |db| {
            let Some(job) = queue::reread_unfinished(db, job)? else { return Ok(None) };
            let job = match made {
                Made::Message(new) => {
                    messages::put(db, job.seq, new.message.as_ref())?;
                    Job { needs_approval: new.needs_approval, branch: new.branch, ..job }
                }
                Made::Unchanged(_) if has_message => job,
                Made::Unchanged(fault) | Made::Failed(fault) => {
                    return moves::refuse_unsent(db, &job, &fault, now).map(|()| Some(fault));
                }
            };
            moves::requeue(db, &Job { needs_message: false, ..job }, now).map(|()| None)
        })?;
        refusal.inspect(|fault| log::refusal(job, fault));
        Ok(())
    })
}

/// The item as the job's templates see it.
pub(super) async fn item_of(shared: &Shared, job: &Job) -> Result<Item, Error> {
    let event = shared.look().queue.read(|db| events::get(db, job.event))?;
    match digests::lacks_items(&event) {
        true => digest::whole_item(shared, job.event, event.item).await,
        false => Ok(event.item),
    }
}

fn render(plan: &Plan, job: &Job, item: &Item, answers: &[Answer], had_files: bool) -> Made {
    let subject = Subject::after(item, answers);
    let fits = |rule: &Rule| {
        begins_with(rule, answers)
            && rule.definition.via.len() == answers.len()
            && !matches!(branch_to(rule, job, &subject), Ok(None))
    };
    let rule = match rule_for(plan, job, fits) {
        Ok(rule) => rule,
        Err(why) => return Made::Unchanged(not_made(why)),
    };
    let branch = match branch_to(&rule, job, &subject) {
        Ok(Some(branch)) => branch,
        Ok(None) => {
            return Made::Unchanged(not_made(format!("the rule no longer sends to {}", job.destination)));
        }
        Err(error) => {
            let fault = Fault::setup("A branch's condition fails on the item", "Fix its `when`, then retry.");
            return Made::Failed(fault.with_detail(error));
        }
    };
    let maker = JobMaker { plan, rule: &rule, subject: &subject };
    let make = |message: Rendered| {
        let files = message.files.clone();
        let mut new = maker.message(branch, &job.destination, Some(message));
        // A destination that has since lost the means to carry them must refuse it, and not send it without.
        if let Some(message) = new.message.as_mut().filter(|_| had_files) {
            message.files = files;
        }
        new
    };
    match branch.message(&subject).map(make) {
        Ok(new) if new.message.is_some() => Made::Message(Box::new(new)),
        Ok(_) => Made::Failed(Fault::setup(
            "None of the item's files matches the rule's `attach`, so there is nothing to save",
            "Change `attach` and retry, or dismiss it and give the rule a `when` that leaves such items out.",
        )),
        Err(error) => Made::Failed(not_made(error)),
    }
}

fn not_made(error: String) -> Fault {
    let remedy = "Fix the rule's `text`, `title` or `html`, then retry.";
    Fault::setup("The rule's text could not be made", remedy).with_detail(error)
}

/// The branch that holds for the job today, provided that it sends to the job's destination.
fn branch_to<'a>(rule: &'a Rule, job: &Job, subject: &Subject) -> Result<Option<&'a Branch>, String> {
    let holding = match rule.digest.is_some() && rule.definition.via.is_empty() {
        // Such a digest chose its branch by each of its items, so that choice stands while the condition does.
        true => {
            let number = job.branch.and_then(|number| usize::try_from(number).ok()?.checked_sub(1));
            let when = |rule: &RuleDefinition| rule.then.get(number?)?.when.clone();
            rule.branch(job.branch)
                .filter(|_| job.rule_copy.as_ref().and_then(when) == when(&rule.definition))
        }
        false => rule.branch_for(subject)?,
    };
    Ok(holding.filter(|branch| branch.to.contains(&job.destination)))
}

/// The refusal of a message that must not be handed to its destination.
pub(super) fn why_not_sendable(
    destination: &DestinationPlan,
    job: &Job,
    message: &Rendered,
    answers: &[Answer],
) -> Option<Fault> {
    let connector = &destination.connector;
    if !message.files.is_empty() && !connector.carries_files() {
        let cause = format!("The message has files, which {} cannot carry", destination.name);
        return Some(Fault::setup(
            cause,
            "Let the destination carry files or take `attach` out of the rule, and retry. Or dismiss it.",
        ));
    }
    if !connector.needs_text() || !message.files.is_empty() || !is_blank(&message.text) {
        return None;
    }
    Some(match job.rule.is_some() && (message.title.is_some() || message.html.is_some()) {
        true => Fault::setup(
            "The message has no text beside its title or HTML",
            "Give the rule a `text`, then retry.",
        ),
        false => empty_message(job, answers),
    })
}

/// Whether a person would see nothing. Mail is often padded with characters of no width.
pub(crate) fn is_blank(text: &str) -> bool {
    static VISIBLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[^\s\p{Control}\p{Default_Ignorable_Code_Point}]").expect("a valid pattern")
    });
    !VISIBLE.is_match(text)
}

fn empty_message(job: &Job, answers: &[Answer]) -> Fault {
    match (answers.last().filter(|answer| is_blank(&answer.text)), &job.rule) {
        (Some(Answer { step, .. }), _) => Fault::setup(
            format!("The message is empty, as the step {step} answered nothing"),
            "Dismiss it, and make the step answer or give the rule a `text` for that case.",
        ),
        (None, Some(_)) => Fault::setup(
            "The message is empty",
            "Dismiss it, and give the rule a `text` that is never empty or a `when` that leaves such items out.",
        ),
        (None, None) => Fault::setup("The message is empty", "Dismiss it, and send it again with a text."),
    }
}
