//! The commands that end a problem, written so that they work as they are printed.

use std::collections::BTreeSet;

use waybill_hub::Client;
use waybill_hub::engine::agent_of_rule;
use waybill_hub::engine::view::v2::{
    Action, ComponentKind, ComponentRef, ComponentState, JobQuery, JobState, JobView, Problem, Status,
};

use crate::pages;
use crate::review::ReviewKind;
use crate::text::is_unsafe;

/// Past this many jobs, they are listed by `dead` and not named in a command.
const MOST_NAMED: usize = 10;

/// The refused jobs, so that a suggested `dismiss` can name them. Empty if the queue cannot be read,
/// which the status reports.
pub async fn refusals(client: &mut Client, status: &Status) -> Vec<JobView> {
    let destinations: BTreeSet<_> = status
        .problems
        .iter()
        .filter(|problem| mentions(&problem.remedy, "dismiss"))
        .filter_map(destination_of)
        .collect();
    let mut jobs = Vec::new();
    for destination in destinations {
        let (destination, states) = (Some(destination.to_owned()), Some(vec![JobState::Refused]));
        let query = JobQuery { destination, states, ..JobQuery::default() };
        jobs.extend(pages::jobs(client, query).await.unwrap_or_default());
    }
    jobs
}

fn destination_of(problem: &Problem) -> Option<&str> {
    let component = problem.affects.first().filter(|first| first.kind == ComponentKind::Destination)?;
    Some(&component.name)
}

fn mentions(remedy: &str, word: &str) -> bool {
    remedy.to_lowercase().contains(word)
}

/// The likeliest first.
pub fn for_problem(problem: &Problem, status: &Status, refusals: &[JobView]) -> Vec<String> {
    let commands = match &problem.action {
        None => for_hold(problem),
        Some(Action::Retry { destination, .. }) => for_failure(problem, destination, refusals),
        Some(Action::ReviewDoubts { destination }) => vec![with_option("dead", "to", destination)],
        Some(Action::ReviewItems { source: Some(source) }) => for_review(problem, source, status),
        Some(Action::ReviewItems { source: None }) => vec!["waybill items --review".to_owned()],
        Some(Action::SignIn { component }) => vec![with_arguments("sign-in", [&component.name])],
        // `test` cannot help with `expect_every`, since a source that is merely silent passes it.
        Some(Action::Edit { .. }) if problem.remedy.contains("expect_every") => vec![],
        Some(Action::Edit { component }) => for_edit(component, status),
        Some(Action::GrantPermission { .. } | Action::Recheck) if status.running => {
            vec!["waybill recheck".to_owned()]
        }
        Some(Action::GrantPermission { .. } | Action::Recheck) => vec!["waybill run --once".to_owned()],
        Some(Action::Allow { source }) => vec![with_option("items --state dropped", "source", source)],
        Some(Action::SetAside { store }) => vec![format!("waybill set-aside {}", store.word())],
        Some(Action::Dismiss { id }) if id.starts_with("feed") => for_dead_feeds(problem, status),
        Some(Action::Dismiss { id }) => match destination_of(problem) {
            Some(destination) => for_failure(problem, destination, refusals),
            None => vec![with_arguments("dismiss", [id])],
        },
        Some(Action::OpenConfig) => match problem.affects.first() {
            Some(component) if component.kind != ComponentKind::System => for_edit(component, status),
            _ => vec!["waybill check".to_owned()],
        },
        Some(Action::Resume) => vec!["waybill resume".to_owned()],
    };
    // A control character in a name cannot be printed, so the command would name something else.
    commands.into_iter().filter(|command| !command.contains(is_unsafe)).collect()
}

/// The feeds are named, since the problem's own id means nothing once the process that tried them has ended.
fn for_dead_feeds(problem: &Problem, status: &Status) -> Vec<String> {
    let feeds = status.components.iter().filter(|each| {
        each.type_name.as_deref() == Some("feed")
            && problem.affects.contains(&ComponentRef { kind: each.kind, name: each.name.clone() })
    });
    let names: Vec<_> = feeds.map(|feed| &feed.name).collect();
    let ids: Vec<_> = names.iter().map(|name| format!("feed:{name}")).collect();
    vec![with_arguments("test", names.into_iter().take(1)), with_arguments("dismiss", &ids)]
}

/// A message that waits for approval is read first, so no command here approves it unseen.
fn for_hold(problem: &Problem) -> Vec<String> {
    let list = "waybill approve".to_owned();
    let for_all = |command, rule| match agent_of_rule(rule) {
        Some(agent) => with_option(command, "agent", agent),
        None => with_option(command, "rule", rule),
    };
    match problem.id.split_once(':') {
        Some(("approval", rule)) => vec![list, for_all("dismiss", rule)],
        Some(("limit", rule)) => vec![list, for_all("approve", rule), for_all("dismiss", rule)],
        _ => vec![],
    }
}

/// The step after the commands, where it needs a word that only the person knows.
pub fn next_step(problem: &Problem) -> Option<String> {
    let Some(Action::Allow { source }) = &problem.action else { return None };
    Some(format!(
        "Run `{}` with the sender's address, number or id at its end.",
        with_arguments("allow", [source])
    ))
}

pub fn for_dead_letter(job: &JobView) -> Vec<String> {
    let is_final = job.state == JobState::Refused && job.remedy.as_deref().is_some_and(is_only_to_dismiss);
    let verbs: &[&str] = if is_final { &["dismiss"] } else { &["retry", "dismiss"] };
    verbs.iter().map(|verb| with_arguments(verb, [&job.id])).collect()
}

/// A fault does not say whether a retry can help, but its remedy does.
fn is_only_to_dismiss(remedy: &str) -> bool {
    mentions(remedy, "dismiss") && !mentions(remedy, "retry") && !mentions(remedy, "resend")
}

fn for_failure(problem: &Problem, destination: &str, refusals: &[JobView]) -> Vec<String> {
    let refused: Vec<_> = refusals.iter().filter(|job| job.destination == destination).collect();
    let mut alike: Vec<_> =
        refused.iter().filter(|job| job.cause.as_ref() == Some(&problem.cause)).map(|job| &job.id).collect();
    alike.sort();
    let dismiss = match alike.len() {
        1..=MOST_NAMED => with_arguments("dismiss", alike),
        count if count > 0 && count == refused.len() => {
            with_option("dismiss", "to", destination) + " --refused"
        }
        _ => with_option("dead", "to", destination),
    };
    let retry = with_option("retry", "to", destination);
    match &problem.remedy {
        remedy if is_only_to_dismiss(remedy) => vec![dismiss],
        remedy if mentions(remedy, "waybill sign-in") => {
            vec![with_arguments("sign-in", [&destination.to_owned()]), retry]
        }
        remedy if mentions(remedy, "dismiss") && !refused.is_empty() => vec![retry, dismiss],
        _ => vec![retry],
    }
}

fn for_review(problem: &Problem, source: &str, status: &Status) -> Vec<String> {
    // Any other problem with this action is about the held items of a source that does not run.
    let Some((kind, _)) = ReviewKind::of_problem(problem) else { return for_stopped_source(source, status) };
    let component = ComponentRef { kind: ComponentKind::Source, name: source.to_owned() };
    // Without `--only`, the held items of a source that does not run would be closed too.
    let only = (has_other_kind(source, kind, status) || !is_running(&component, status)).then_some(kind);
    let verbs = mentions(&problem.remedy, "replay").then_some("replay").into_iter().chain(["dismiss"]);
    verbs
        .map(|verb| for_items(verb, source, only))
        .chain([with_option("items --review", "source", source)])
        .collect()
}

fn for_stopped_source(source: &str, status: &Status) -> Vec<String> {
    let only = has_other_kind(source, ReviewKind::Held, status).then_some(ReviewKind::Held);
    vec![for_items("dismiss", source, only), with_option("items --state held", "source", source)]
}

fn has_other_kind(source: &str, kind: ReviewKind, status: &Status) -> bool {
    status
        .problems
        .iter()
        .filter_map(ReviewKind::of_problem)
        .any(|(other, name)| name == source && other != kind)
}

fn is_running(ComponentRef { kind, name }: &ComponentRef, status: &Status) -> bool {
    let component = status.components.iter().find(|each| (each.kind, &each.name) == (*kind, name));
    component.is_some_and(|each| each.type_name.is_some() && each.state != ComponentState::Disabled)
}

pub fn for_items(verb: &str, source: &str, only: Option<ReviewKind>) -> String {
    let only = only.map(|kind| format!(" --only {}", kind.word())).unwrap_or_default();
    with_option(verb, "source", source) + &only
}

/// The edit itself is made in the file. These commands test it, or close the work of a stopped component.
fn for_edit(component: &ComponentRef, status: &Status) -> Vec<String> {
    let name = &component.name;
    match component.kind {
        ComponentKind::System => vec![],
        _ if is_running(component, status) => vec![with_arguments("test", [name])],
        ComponentKind::Destination => {
            vec![with_option("dismiss", "to", name), with_option("jobs", "to", name)]
        }
        ComponentKind::Source => for_stopped_source(name, status),
    }
}

fn with_option(command: &str, option: &str, value: &str) -> String {
    let joint = if value.starts_with('-') { '=' } else { ' ' };
    format!("waybill {command} --{option}{joint}{}", quoted(value))
}

fn with_arguments<'a>(command: &str, arguments: impl IntoIterator<Item = &'a String>) -> String {
    let words: Vec<_> = arguments.into_iter().collect();
    let end_of_options = if words.iter().any(|word| word.starts_with('-')) { " --" } else { "" };
    let words: Vec<_> = words.into_iter().map(|word| quoted(word)).collect();
    format!("waybill {command}{end_of_options} {}", words.join(" "))
}

/// For a POSIX shell, or on Windows for PowerShell.
fn quoted(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_.:".contains(c)) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', if cfg!(windows) { "''" } else { r"'\''" }))
}
