//! The commands that end a problem, written so that they work as they are printed.

use waybill_hub::engine::view::{
    Action, ComponentKind, ComponentRef, ComponentState, JobQuery, JobState, JobView, Problem, Status,
};
use waybill_hub::{Client, Request};

use crate::text::is_unsafe;

/// Past this many jobs, they are listed by `dead` and not named in a command.
const MOST_NAMED: usize = 10;

/// The refused jobs, which tell where a retry is of no use. A queue that cannot be read is a problem
/// of the status itself, so none are given then.
pub async fn refusals(client: &mut Client, status: &Status) -> Vec<JobView> {
    let mut jobs = Vec::new();
    for problem in &status.problems {
        if let Some(Action::Retry { destination, .. }) = &problem.action {
            let query = JobQuery {
                destination: Some(destination.clone()),
                states: Some(vec![JobState::Refused]),
                limit: Some(MOST_NAMED as u32 + 1),
                ..JobQuery::default()
            };
            jobs.extend(client.request::<Vec<JobView>>(Request::Jobs { query }).await.unwrap_or_default());
        }
    }
    jobs
}

/// The likeliest first.
pub fn for_problem(problem: &Problem, status: &Status, refusals: &[JobView]) -> Vec<String> {
    let commands = match &problem.action {
        None => vec![],
        Some(Action::Retry { destination, .. }) => for_failure(problem, destination, refusals),
        Some(Action::ReviewDoubts { destination }) => vec![with_option("dead", "to", destination)],
        Some(Action::ReviewItems { source: Some(source) }) => for_review(problem, source),
        Some(Action::ReviewItems { source: None }) => vec!["waybill items --review".to_owned()],
        Some(Action::SignIn { component }) => vec![with_arguments("sign-in", [&component.name])],
        // A silent component passes its test.
        Some(Action::Edit { .. }) if problem.remedy.contains("expect_every") => vec![],
        Some(Action::Edit { component }) => for_edit(component, status),
        Some(Action::GrantPermission { .. } | Action::Recheck) if status.running => {
            vec!["waybill recheck".to_owned()]
        }
        Some(Action::GrantPermission { .. } | Action::Recheck) => vec!["waybill run --once".to_owned()],
        Some(Action::Allow { source }) => vec![with_option("items --state dropped", "source", source)],
        Some(Action::SetAside { store }) => vec![format!("waybill set-aside {}", store.word())],
        Some(Action::Dismiss { id }) => vec![with_arguments("dismiss", [id])],
        Some(Action::OpenConfig) => match problem.affects.first() {
            Some(component) if component.kind != ComponentKind::System => for_edit(component, status),
            _ => vec!["waybill check".to_owned()],
        },
        Some(Action::Resume) => vec!["waybill resume".to_owned()],
    };
    // A control character in a name cannot be printed, so the command would name something else.
    commands.into_iter().filter(|command| !command.contains(is_unsafe)).collect()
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
    let remedy = remedy.to_lowercase();
    remedy.contains("dismiss") && !remedy.contains("retry") && !remedy.contains("resend")
}

fn for_failure(problem: &Problem, destination: &str, refusals: &[JobView]) -> Vec<String> {
    let refused: Vec<_> = refusals.iter().filter(|job| job.destination == destination).collect();
    let mut alike: Vec<_> =
        refused.iter().filter(|job| job.cause.as_ref() == Some(&problem.cause)).map(|job| &job.id).collect();
    alike.sort();
    alike.dedup();
    let dismiss = match alike.len() {
        1..=MOST_NAMED => with_arguments("dismiss", alike),
        _ => with_option("dead", "to", destination),
    };
    let retry = with_option("retry", "to", destination);
    match &problem.remedy {
        remedy if is_only_to_dismiss(remedy) => vec![dismiss],
        remedy if remedy.to_lowercase().contains("dismiss") && !refused.is_empty() => vec![retry, dismiss],
        _ => vec![retry],
    }
}

fn for_review(problem: &Problem, source: &str) -> Vec<String> {
    // Only items that wait for a decision have such an id. Others are held for a source that is gone.
    if !problem.id.starts_with("review:") {
        return vec![
            with_option("dismiss", "source", source),
            with_option("items --state held", "source", source),
        ];
    }
    let can_replay = problem.remedy.to_lowercase().contains("replay");
    let verbs = can_replay.then_some("replay").into_iter().chain(["dismiss", "items --review"]);
    verbs.map(|verb| with_option(verb, "source", source)).collect()
}

/// No command edits a component. One that runs can be tested afterwards, and one that does not can be emptied.
fn for_edit(ComponentRef { kind, name }: &ComponentRef, status: &Status) -> Vec<String> {
    let component = status.components.iter().find(|each| (each.kind, &each.name) == (*kind, name));
    let is_running =
        component.is_some_and(|each| each.type_name.is_some() && each.state != ComponentState::Disabled);
    match kind {
        ComponentKind::System => vec![],
        _ if is_running => vec![with_arguments("test", [name])],
        ComponentKind::Destination => {
            vec![with_option("dismiss", "to", name), with_option("jobs", "to", name)]
        }
        ComponentKind::Source => {
            vec![with_option("dismiss", "source", name), with_option("items --state held", "source", name)]
        }
    }
}

pub fn with_option(command: &str, option: &str, value: &str) -> String {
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
