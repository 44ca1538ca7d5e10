//! Which commands help with a problem.

use crate::error::Reported;
use crate::health::notified::is_one_of;
use crate::state::Core;
use crate::store::queue::{Stage, destinations, history};
use crate::view::{Action, ComponentKind, Problem};

/// Each without its prefix, and with what it does. Of several jobs, the oldest is named.
pub(crate) fn commands_for(core: &Core, problem: &Problem) -> Vec<(String, &'static str)> {
    if let Some(rule) = problem.id.strip_prefix("limit:") {
        return for_limit(core, rule);
    }
    let is_of_source = problem.affects.iter().all(|each| each.kind == ComponentKind::Source);
    match &problem.action {
        Some(Action::Retry { .. }) if is_one_of(&problem.id, &["refused:", "delayed:"]) => {
            vec![("retry".to_owned(), "try again")]
        }
        Some(Action::ReviewDoubts { destination }) => {
            let oldest = core.queue.read(|db| destinations::first(db, destination, Stage::InDoubt));
            let Some(job) = oldest.reported().flatten() else { return Vec::new() };
            vec![
                (format!("retry {}", job.id), "send the oldest again"),
                (format!("dismiss {}", job.id), "close it"),
            ]
        }
        Some(Action::Dismiss { id }) => vec![(format!("dismiss {id}"), "close it")],
        Some(Action::Resume) => vec![("resume".to_owned(), "go on")],
        Some(Action::Edit { .. } | Action::GrantPermission { .. } | Action::Recheck) if is_of_source => {
            vec![("retry".to_owned(), "try again")]
        }
        _ if problem.id.starts_with("loop:") => vec![("pause".to_owned(), "stop it meanwhile")],
        _ => Vec::new(),
    }
}

fn for_limit(core: &Core, rule: &str) -> Vec<(String, &'static str)> {
    let held = core.queue.read(|db| history::oldest_held(db, rule, Stage::OverLimit, 2));
    match held.reported().unwrap_or_default().as_slice() {
        [] => Vec::new(),
        [only] => vec![
            (format!("approve {}", only.id), "release it"),
            (format!("dismiss {}", only.id), "close it unsent"),
        ],
        [oldest, ..] => vec![
            (format!("approve {}", oldest.id), "release the oldest"),
            (format!("approve {} all", oldest.id), "release them all"),
            (format!("dismiss {} all", oldest.id), "close them all unsent"),
        ],
    }
}
