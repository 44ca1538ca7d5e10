//! The text that a job sends, or why it has none.

use std::sync::LazyLock;

use regex::Regex;
use rusqlite::Connection;

use crate::plan::DestinationPlan;
use crate::store::SqlResult;
use crate::store::queue::{Job, events};
use crate::{Fault, Item, Plan};

/// The fault is a refusal of the message.
pub(super) fn to_send(
    db: &Connection,
    plan: &Plan,
    destination: &DestinationPlan,
    job: &Job,
    item: &Item,
) -> SqlResult<Result<String, Fault>> {
    let (stored, answer) = events::text(db, job.seq)?.unwrap_or_default();
    let text = match stored {
        Some(text) => text,
        None => match make(plan, job, item, answer.as_deref()) {
            Ok(text) => events::put_text(db, job.seq, &text).map(|()| text)?,
            Err(fault) => return Ok(Err(fault)),
        },
    };
    if destination.connector.needs_text() && is_blank(&text) {
        return Ok(Err(empty_message(job, answer.as_deref())));
    }
    Ok(Ok(text))
}

/// For a job whose template failed when the job was made.
fn make(plan: &Plan, job: &Job, item: &Item, answer: Option<&str>) -> Result<String, Fault> {
    let recipe = job.recipe.as_ref().ok_or_else(|| "it is not stored".to_owned());
    let rule = recipe.and_then(|recipe| plan.successor(recipe));
    rule.and_then(|rule| rule.text_for(&job.destination, item, answer)).map_err(|error| {
        Fault::setup("The rule's text could not be made", "Mend the rule's `text`, then retry.")
            .with_detail(error)
    })
}

/// Whether a person would see nothing. Mail is often padded with characters of no width.
fn is_blank(text: &str) -> bool {
    static VISIBLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[^\s\p{Control}\p{Default_Ignorable_Code_Point}]").expect("a valid pattern")
    });
    !VISIBLE.is_match(text)
}

/// A retry sends the same text, so the remedy is never to retry.
fn empty_message(job: &Job, answer: Option<&str>) -> Fault {
    let step = job.recipe.as_ref().and_then(|recipe| recipe.via.as_ref());
    match (step.filter(|_| answer.is_some_and(is_blank)), &job.rule) {
        (Some(step), _) => Fault::setup(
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
