//! The tray's content, as data computed from the status.

use waybill_hub::connectors::desktop::shorten;
use waybill_hub::engine::view::{Action, Level, Problem, Status};

use crate::click::Click;
use crate::window::Route;
use crate::wording::for_desktop;

/// Menus do not wrap, so longer text becomes several items.
const WIDTH: usize = 64;
const LONGEST_SUMMARY: usize = 110;
const LONGEST_SENTENCE: usize = 3 * WIDTH;
const LONGEST_NAME: usize = 32;
/// Together these keep the menu on a laptop's screen. Later problems become submenus, then a count.
const PROBLEMS_IN_FULL: usize = 2;
const PROBLEMS_LISTED: usize = 10;
const INDENT: &str = "    ";

#[derive(Debug, Clone, PartialEq)]
pub struct Menu {
    pub level: Level,
    pub tooltip: String,
    pub entries: Vec<Entry>,
}

/// Every line can be clicked, since a disabled one is too pale to read.
#[derive(Debug, Clone, PartialEq)]
pub enum Entry {
    Item(String, Click),
    Submenu(String, Vec<Entry>),
    Separator,
}

impl Menu {
    /// `failure` says why the last click did not work.
    pub fn new(status: &Status, failure: Option<&str>) -> Self {
        let mut sections =
            vec![vec![Entry::Item(line(&status.summary, LONGEST_SUMMARY), Click::Show(Route::Status))]];
        sections.extend(failure.map(|failure| paragraph(failure, "", &Click::Show(Route::Status))));
        sections.extend(status.problems.iter().take(PROBLEMS_IN_FULL).map(in_full));
        sections.push(overflow(status.problems.get(PROBLEMS_IN_FULL..).unwrap_or_default()));
        sections.push(vec![
            Entry::Item("Open Waybill".into(), Click::Open),
            if status.paused {
                Entry::Item("Resume automations".into(), Click::Resume)
            } else {
                Entry::Item("Pause automations".into(), Click::Pause)
            },
            Entry::Item("Quit (stops all automations)".into(), Click::Quit),
        ]);
        sections.retain(|section| !section.is_empty());
        Self {
            level: status.level,
            tooltip: shorten(&status.summary, LONGEST_SENTENCE),
            entries: sections.join(&Entry::Separator),
        }
    }
}

fn in_full(problem: &Problem) -> Vec<Entry> {
    let show = show(problem);
    let mut entries = paragraph(&for_desktop(&heading(problem)), "", &show);
    entries.extend(
        problem
            .detail
            .iter()
            .map(|detail| Entry::Item(format!("{INDENT}“{}”", line(detail, WIDTH)), show.clone())),
    );
    entries.extend(paragraph(&for_desktop(&problem.remedy), INDENT, &show));
    entries.extend(button(problem));
    entries
}

/// However many problems there are, each destination keeps its Retry.
fn overflow(problems: &[Problem]) -> Vec<Entry> {
    let (listed, rest) = problems.split_at(problems.len().min(PROBLEMS_LISTED - PROBLEMS_IN_FULL));
    let submenu = |problem| Entry::Submenu(line(&heading(problem), WIDTH), in_full(problem));
    let mut entries: Vec<_> = listed.iter().map(submenu).collect();
    if !rest.is_empty() {
        entries.push(Entry::Item(format!("{} more…", rest.len()), Click::Show(Route::Status)));
    }
    entries.extend(
        rest.iter().filter_map(button).filter(|entry| matches!(entry, Entry::Item(_, Click::Retry { .. }))),
    );
    entries
}

fn heading(problem: &Problem) -> String {
    let mut names: Vec<_> =
        problem.affects.iter().take(3).map(|each| line(&each.name, LONGEST_NAME)).collect();
    match problem.affects.len() {
        0 => return problem.cause.clone(),
        1..=3 => {}
        all => names[2] = format!("{} more", all - 2),
    }
    format!("{}: {}", names.join(", "), problem.cause)
}

/// A label that ends in "…" leads to the window.
fn button(problem: &Problem) -> Option<Entry> {
    if is_hold(problem) {
        // It only shows the messages, since a menu would approve them unseen.
        return Some(Entry::Item(format!("Review {}…", line(held_messages(problem), WIDTH)), show(problem)));
    }
    let (label, click) = match problem.action.clone()? {
        Action::Retry { destination, count } => {
            let plural = if count == 1 { "" } else { "s" };
            let label = format!("Retry {count} message{plural} to {}", line(&destination, LONGEST_NAME));
            return Some(Entry::Item(label, Click::Retry { destination }));
        }
        Action::Recheck => ("Try again now", Click::Recheck),
        Action::Dismiss { id } if id.starts_with("feed") => ("Put aside", Click::Dismiss { id }),
        Action::Dismiss { id } => ("Dismiss", Click::Dismiss { id }),
        Action::OpenConfig if problem.id.starts_with("invalid:") => {
            ("Open the configuration file", Click::OpenConfig)
        }
        Action::OpenConfig => ("Fix…", show(problem)),
        Action::ReviewDoubts { .. } => ("Review the messages…", show(problem)),
        Action::ReviewItems { .. } => ("Review the items…", show(problem)),
        Action::SignIn { .. } => ("Sign in…", show(problem)),
        Action::Edit { .. } => ("Change the settings…", show(problem)),
        Action::GrantPermission { .. } => ("Grant permission…", show(problem)),
        Action::Allow { .. } => ("Allow senders…", show(problem)),
        Action::SetAside { .. } => ("Set the damaged file aside…", show(problem)),
        // The menu's last section has it.
        Action::Resume => return None,
    };
    Some(Entry::Item(label.to_owned(), click))
}

fn is_hold(problem: &Problem) -> bool {
    ["approval:", "limit:"].iter().any(|kind| problem.id.starts_with(kind))
}

/// Such as "2 messages of Receipts".
fn held_messages(problem: &Problem) -> &str {
    let endings = [" waits for your approval", " wait for your approval", " held by its limit"];
    endings.iter().find_map(|ending| problem.consequence.strip_suffix(ending)).unwrap_or(&problem.consequence)
}

fn show(problem: &Problem) -> Click {
    Click::Show(Route::Problem(problem.id.clone()))
}

fn paragraph(text: &str, indent: &str, click: &Click) -> Vec<Entry> {
    let mut lines: Vec<String> = Vec::new();
    for word in line(text, LONGEST_SENTENCE).split_whitespace() {
        match lines.last_mut() {
            Some(last) if last.chars().count() + word.chars().count() < WIDTH => last.extend([" ", word]),
            _ => lines.push(format!("{indent}{}", shorten(word, WIDTH))),
        }
    }
    lines.into_iter().map(|line| Entry::Item(line, click.clone())).collect()
}

fn line(text: &str, longest: usize) -> String {
    shorten(&text.split_whitespace().collect::<Vec<_>>().join(" "), longest)
}

#[cfg(test)]
mod tests;
