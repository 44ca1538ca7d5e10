//! What the hub may ask of the engine.

mod agent;
mod approve;
mod chart;
mod decisions;
mod dismiss;
mod history;
mod items;
mod jobs;
mod preview;
mod released;
mod rename;
mod replay;
mod replay_to_rule;
mod retry;
mod send;
mod tail;
mod turned_away;
mod undo;
mod viewer;

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

pub use history::History;
pub(crate) use retry::RETRIED;
pub(crate) use viewer::Viewer;

use crate::state::Core;
use crate::store::create_private;
use crate::view::{Status, StoreName, v2};
use crate::{Engine, Error, control, health, upkeep};

impl Engine {
    pub fn status(&self) -> Status {
        let status = self.shared.change_quietly(health::status);
        self.shared.status_version.note(&status);
        status
    }

    /// Cross-references the stores, and marks what it cannot explain.
    pub async fn run_audit(&self) -> v2::Audit {
        upkeep::audit::run(self).await
    }

    pub fn set_paused(&self, paused: bool) -> Result<(), Error> {
        self.shared.change_quietly(control::overrule_pauses);
        self.store_pause(paused)
    }

    pub(crate) fn store_pause(&self, paused: bool) -> Result<(), Error> {
        self.shared.change(|core| {
            if paused && core.activity.is_paused() {
                return Ok(());
            }
            let since = paused.then(|| core.now());
            let stored = match since {
                Some(since) => create_private(&self.pause_marker)
                    .and_then(|mut file| write!(file, "{:.3}", since.stamp()).and_then(|()| file.sync_all())),
                None => std::fs::remove_file(&self.pause_marker),
            };
            // A pause holds at once, even if a full disk keeps it from outlasting a restart.
            core.activity.set_paused(since);
            core.wake_all();
            match stored {
                Err(error) if paused || error.kind() != ErrorKind::NotFound => Err(Error::Refused(format!(
                    "this holds only until Waybill stops, as it was not stored: {error}"
                ))),
                _ => Ok(()),
            }
        })
    }

    /// Renames a damaged store and starts a new one. Returns where the damaged one now is.
    pub fn set_aside(&self, store: StoreName) -> Result<PathBuf, Error> {
        self.shared.change(|core| core.store_mut(store).set_aside().inspect(|_| core.reopen_stores()))
    }
}

fn known_destination(core: &Core, name: &str) -> Result<(), Error> {
    match core.plan.destinations.contains_key(name) {
        true => Ok(()),
        false => Err(unknown_destination(name)),
    }
}

fn unknown_destination(name: &str) -> Error {
    Error::Unknown(format!("there is no destination \"{name}\""))
}

fn unknown_rule(name: &str) -> Error {
    crate::agent_of_rule(name)
        .map_or_else(|| Error::Unknown(format!("there is no rule \"{name}\"")), unknown_agent)
}

fn unknown_agent(name: &str) -> Error {
    Error::Unknown(format!("there is no agent \"{name}\" in the configuration"))
}

fn unknown_source(name: &str) -> Error {
    Error::Unknown(format!("there is no source \"{name}\""))
}

fn unknown_id(id: &str) -> Error {
    Error::Unknown(format!("nothing has the id \"{id}\""))
}
