//! The kinds of item that wait for a decision, so that a command can leave the other kinds alone.

use clap::ValueEnum;
use waybill_hub::engine::view::v2::{DropReason, ItemState, ItemView, Problem};

/// Each is an item's state, or the reason for which it was dropped.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ReviewKind {
    Held,
    Baseline,
    Unaccounted,
    #[value(name = "not_allowed")]
    NotAllowed,
    Gone,
    Overflow,
    Unreadable,
}

impl ReviewKind {
    pub fn of_item(view: &ItemView) -> Self {
        match (view.state, view.reason) {
            (ItemState::Held, _) => Self::Held,
            (ItemState::Baseline, _) => Self::Baseline,
            (ItemState::Unaccounted, _) => Self::Unaccounted,
            (_, Some(DropReason::NotAllowed)) => Self::NotAllowed,
            (_, Some(DropReason::Gone)) => Self::Gone,
            (_, Some(DropReason::Overflow)) => Self::Overflow,
            _ => Self::Unreadable,
        }
    }

    /// The kind and its source, if the problem is about items that wait for a decision.
    pub fn of_problem(problem: &Problem) -> Option<(Self, &str)> {
        let (word, source) = problem.id.strip_prefix("review:")?.split_once(':')?;
        let kind = match word {
            "rule" => Self::Held,
            "moved" => Self::Baseline,
            word => Self::from_str(word, false).ok()?,
        };
        Some((kind, source))
    }

    pub fn word(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}
