//! The words of alerts. A problem's `detail` is always left out: it holds what a service or a command said,
//! which may quote an item.

use std::collections::BTreeSet;

use super::is_about;
use crate::Handling;
use crate::control::commands_for;
use crate::state::Core;
use crate::view::{ComponentRef, Problem, Status};
use crate::wording::{capitalized, shorten};

/// Of more problems in one alert, only the number is given.
const MOST_PROBLEMS: usize = 10;
/// In characters.
const LONGEST_CAUSE: usize = 500;

/// One or more problems, for the destination `through`.
pub(super) fn lasting(core: &Core, problems: &[Problem], is_reminder: bool, through: &str) -> String {
    let opening = if is_reminder { "Waybill still needs you" } else { "Waybill needs you" };
    let text = match problems {
        [only] => format!("{opening}: {}", describe(core, only, through)),
        _ => format!("{opening}: {} problems.\n\n{}\n", problems.len(), list(core, problems, through)),
    };
    match write_back(core, through, &[("status".to_owned(), "see where things stand")]) {
        Some(_) if !core.items.is_up() => {
            format!("{text}\nCommands from the chat wait until items.db is back.")
        }
        Some(line) => format!("{text}\n{line}"),
        None => text,
    }
}

pub(crate) fn list(core: &Core, problems: &[Problem], through: &str) -> String {
    let described =
        problems.iter().take(MOST_PROBLEMS).map(|it| format!("• {}", describe(core, it, through)));
    let others = problems.len().saturating_sub(MOST_PROBLEMS);
    let others = (others > 0).then(|| format!("`waybill status` shows {others} more."));
    described.chain(others).collect::<Vec<_>>().join("\n\n")
}

fn describe(core: &Core, problem: &Problem, through: &str) -> String {
    let Problem { consequence, safe, remedy, detail, .. } = problem;
    let cause = cause_without_item(core, problem);
    let mut lines = vec![
        format!("{}.", shorten(consequence, LONGEST_CAUSE)),
        format!(
            "{}.{}",
            shorten(cause, LONGEST_CAUSE),
            safe.iter().map(|it| format!(" {it}")).collect::<String>()
        ),
        format!("{remedy}{}", if detail.is_some() { " `waybill status` has the details." } else { "" }),
    ];
    lines.extend(write_back(core, through, &commands_for(core, problem)));
    lines.join("\n")
}

/// A destination that saves files names the path that failed, which its template may have made of an item's title.
fn cause_without_item<'a>(core: &Core, Problem { id, cause, affects, .. }: &'a Problem) -> &'a str {
    let saves = |on: &ComponentRef| {
        core.plan.handling(&on.name) == Handling::Saves && is_about(id, affects, &on.name)
    };
    match affects.iter().any(saves) && cause.contains(std::path::is_separator) {
        true => "A file or folder cannot be used",
        false => cause,
    }
}

/// It ends with what is left, so that the end of one problem does not pass for the end of all.
pub(super) fn over(consequences: &BTreeSet<&str>, status: &Status, through: &str) -> String {
    let mut left = status.problems.iter().filter(|problem| !problem.id.starts_with("silent:")).peekable();
    let is_fine = left.peek().is_none();
    let rest = match left.find(|problem| !is_about(&problem.id, &problem.affects, through)) {
        Some(worst) => format!("What remains: {}.", shorten(&worst.consequence, LONGEST_CAUSE)),
        None if is_fine => "All automations are running.".to_owned(),
        None => "`waybill status` shows what remains.".to_owned(),
    };
    let which = if consequences.len() == 1 { "a problem is" } else { "some problems are" };
    let ended = consequences
        .iter()
        .take(MOST_PROBLEMS)
        .map(|it| format!("It was: {}.\n", shorten(it, LONGEST_CAUSE)));
    format!("Waybill: {which} over.\n{}{rest}", ended.collect::<String>())
}

/// What to write in a chat that has `control`: each command, after what it does. `None` without such a chat.
pub(super) fn write_back(core: &Core, through: &str, commands: &[(String, &str)]) -> Option<String> {
    let type_name = core.plan.destinations.get(through).map(|known| &known.type_name);
    let chats = core.plan.sources.values().filter(|source| source.enabled);
    let (source, control) = (chats.filter_map(|source| Some((source, source.connector.control()?))))
        .min_by_key(|(source, _)| (source.name != through, Some(&source.type_name) != type_name))?;
    let is_same_service = source.name == through || Some(&source.type_name) == type_name;
    let place =
        if is_same_service { String::new() } else { format!(" on {}", capitalized(&source.type_name)) };
    let line = |(command, effect): &(String, &str)| {
        format!("To {effect}, write{place}: {}{command}", control.prefix)
    };
    (!commands.is_empty()).then(|| commands.iter().map(line).collect::<Vec<_>>().join("\n"))
}
