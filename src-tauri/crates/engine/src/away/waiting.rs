//! Messages that wait for approval. The status has one problem for each rule, but an alert shows one message,
//! so that a person can approve it from the phone.

use std::collections::BTreeMap;

use super::wording::write_back;
use crate::api::Viewer;
use crate::error::Reported;
use crate::health::notified::{HOLDS, is_one_of};
use crate::state::Core;
use crate::store::queue::{self, Job, Stage, history};
use crate::view::Problem;
use crate::view::v2::JobView;
use crate::wording::{count, shorten};

/// Of each rule's waiting messages so many are told, oldest first. The next is told when one is decided.
const MOST_MESSAGES: u64 = 10;
/// In characters.
const LONGEST_TEXT: usize = 3000;
const LONGEST_LINE: usize = 300;

const MESSAGE: &str = "message:";
const MORE: &str = "more:";

/// Adds a problem for each message that is told, and one for each rule that has more.
pub(super) fn add_messages(core: &Core, problems: &mut Vec<Problem>) {
    let Some(approval) = problems.iter().find(|it| is_told_by_its_messages(&it.id)).cloned() else { return };
    let like = |id, consequence| Problem { id, consequence, affects: Vec::new(), ..approval.clone() };
    for (rule, (jobs, total)) in by_rule(core) {
        if total > MOST_MESSAGES {
            let owner = crate::agent_of_rule(&rule).map_or(rule.clone(), |name| format!("the agent {name}"));
            let consequence = format!("{} of {owner} wait for your approval", count(total, "message"));
            let cause =
                format!("The oldest {MOST_MESSAGES} are shown here, and the others as you decide those");
            problems.push(Problem { cause, ..like(format!("{MORE}{rule}"), consequence) });
        }
        for job in jobs {
            let consequence = format!("a message to {} waits for your approval", job.destination);
            problems.push(Problem {
                since: job.updated.stamp(),
                ..like(format!("{MESSAGE}{}", job.id), consequence)
            });
        }
    }
}

/// The oldest waiting messages of each rule, and how many it has.
pub(crate) fn by_rule(core: &Core) -> BTreeMap<String, (Vec<Job>, u64)> {
    let read = |db: &_| {
        let mut rules = BTreeMap::<String, (Vec<Job>, u64)>::new();
        for held in history::held(db)?.into_iter().filter(|held| held.stage == Stage::AwaitingApproval) {
            rules.entry(held.rule).or_default().1 += held.count;
        }
        for (rule, (jobs, _)) in &mut rules {
            *jobs = history::oldest_held(db, rule, Stage::AwaitingApproval, MOST_MESSAGES)?;
        }
        Ok(rules)
    };
    core.queue.read(read).reported().unwrap_or_default()
}

pub(super) fn is_told_by_its_messages(problem_id: &str) -> bool {
    problem_id.starts_with("approval:")
}

/// Whether [`add_messages`] made the problem. Its end is not told.
pub(super) fn is_message(problem_id: &str) -> bool {
    is_one_of(problem_id, &[MESSAGE, MORE])
}

/// The rule whose held messages the problem counts.
pub(super) fn rule_of(problem_id: &str) -> Option<&str> {
    HOLDS.iter().chain([&MORE]).find_map(|kind| problem_id.strip_prefix(*kind))
}

pub(super) fn job_of(problem_id: &str) -> Option<&str> {
    problem_id.strip_prefix(MESSAGE)
}

/// The alert that goes through the destination `through`. `None` if the queue has just failed.
pub(super) fn describe(core: &Core, problem: &Problem, through: &str) -> Option<String> {
    let (id, now) = (job_of(&problem.id)?, core.now());
    let view =
        |db: &_| queue::find_job(db, id)?.map(|job| Viewer::new(db, &core.plan, now).view(job)).transpose();
    let job = core.queue.read(view).reported()??;
    let mut lines = vec![format!("Waybill needs you: {}.", problem.consequence), format!("Id: {id}")];
    lines.extend(job.rule.iter().map(|rule| format!("Rule: {rule}")));
    lines.extend(job.agent.iter().map(|agent| format!("Agent: {agent}")));
    match job.destination == through {
        true => lines.push("Its text is left out, since it would arrive here unapproved.".to_owned()),
        false => lines.extend(contents(&job)),
    }
    let commands = [(format!("approve {id}"), "send it"), (format!("dismiss {id}"), "close it unsent")];
    let at_computer =
        || format!("Send it with `waybill approve {id}`, or close it with `waybill dismiss {id}`.");
    lines.push(write_back(core, through, &commands).unwrap_or_else(at_computer));
    Some(lines.join("\n"))
}

/// Each line of the text is marked as a quotation, so that it cannot pass for Waybill's own words.
fn contents(job: &JobView) -> Vec<String> {
    let files = job.files.iter().map(|file| file.name.as_str()).collect::<Vec<_>>().join(", ");
    let facts =
        [("Recipient", job.recipient.as_deref()), ("Title", job.title.as_deref()), ("Files", Some(&files))];
    let fact = |(name, value): (&str, Option<&str>)| {
        let words: Vec<_> = value?.split_whitespace().collect();
        (!words.is_empty()).then(|| format!("{name}: {}", shorten(&words.join(" "), LONGEST_LINE)))
    };
    let mut lines: Vec<String> = facts.into_iter().filter_map(fact).collect();
    let text = job.text.as_deref().unwrap_or_default();
    let shown = shorten(text, LONGEST_TEXT).replace("\r\n", "\n");
    lines.extend(shown.split(['\n', '\r', '\u{2028}', '\u{2029}']).map(|line| format!("> {line}")));
    lines.push(String::new());
    if text.chars().nth(LONGEST_TEXT).is_some() {
        lines.push("The text goes on. `waybill approve` shows all of it.".to_owned());
    }
    if job.html.is_some() {
        lines.push("It also has an HTML form, which `waybill approve` shows.".to_owned());
    }
    lines
}
