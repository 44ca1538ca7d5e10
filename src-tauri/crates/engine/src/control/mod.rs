//! Commands from a chat. Each is saved as an item with its source's cursor, then obeyed, then answered, and the
//! item records each of these steps.

mod answer;
mod command;
mod obey;
mod order;
mod suggest;

use std::sync::Arc;

pub(crate) use answer::answer_all;
pub(crate) use command::Command;
pub(crate) use obey::{obey_all, overrule_pauses};
pub(crate) use order::Arrival;
pub(crate) use suggest::commands_for;

use crate::Offer;
use crate::error::Reported;
use crate::plan::SourcePlan;
use crate::state::Core;
use crate::store::items::commands::{self, Stage};
use crate::store::items::{Fate, Stored};

type Commands = Vec<(Stored, Stage)>;

/// `None` unless the message is a command. `is_past` says that it was there before the source's first sync.
pub(crate) fn fate_of(source: &SourcePlan, offer: &Offer, is_past: bool) -> Option<Fate> {
    source.connector.control().filter(|control| control.is_command(offer))?;
    let stage = match is_past {
        true => {
            Stage::Ended("Not obeyed, as it was written before Waybill began to read this chat.".to_owned())
        }
        false => Stage::Saved,
    };
    Some(stage.fate())
}

pub(crate) fn is_command(stored: &Stored) -> bool {
    Stage::of(&stored.fate).is_some()
}

/// The source, and its commands that are not yet answered, oldest first. `None` if it has no `control`.
fn unfinished(core: &Core, name: &str) -> Option<(Arc<SourcePlan>, Commands)> {
    let source = core.sources.get(name).filter(|source| source.plan.connector.control().is_some())?;
    let uid = source.uid().filter(|_| core.items.is_up())?;
    Some((source.plan.clone(), core.items.read(|db| commands::unfinished(db, uid)).reported()?))
}

fn command_of(stored: &Stored) -> Option<Command> {
    Command::parse(stored.item.content.text.as_deref()?)
}
