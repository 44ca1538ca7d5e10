//! Carries commands out, each once, and records what came of them.

use super::order::{Arrival, INTERRUPTED, Order};
use super::{Command, command_of, unfinished};
use crate::error::Reported;
use crate::state::Core;
use crate::store::Commit;
use crate::store::items::Stored;
use crate::store::items::commands::{self, Stage};
use crate::{Engine, Run};

pub(crate) fn obey_all(engine: &Engine, name: &str, arrival: Arrival) {
    let found = {
        let core = engine.shared.look();
        unfinished(&core, name).filter(|_| core.activity.run() != Some(Run::Deliveries))
    };
    let Some((source, commands)) = found else { return };
    for (stored, _) in commands.iter().filter(|(_, stage)| *stage == Stage::Saved) {
        let now = engine.shared.look().now();
        let result = Order { engine, source: &source, stored, arrival, now }.result();
        if engine.shared.change(|core| record(core, stored, &result)).is_none() {
            return;
        }
    }
}

/// Call it when a person pauses or resumes at the computer. A command that is left over must not undo that.
pub(crate) fn overrule_pauses(core: &mut Core) {
    let commands: Vec<_> = core.plan.sources.keys().filter_map(|name| unfinished(core, name)).collect();
    for (stored, stage) in commands.iter().flat_map(|(_, commands)| commands) {
        if *stage == Stage::Saved && matches!(command_of(stored), Some(Command::Pause | Command::Resume)) {
            record(core, stored, &format!("{INTERRUPTED} It was paused or resumed at the computer since."));
        }
    }
}

fn record(core: &mut Core, stored: &Stored, result: &str) -> Option<()> {
    let stage = Stage::Unanswered(core.redactor.redact(result));
    core.items.write(Commit::Synced, |db| commands::set_stage(db, &stored.item.id, &stage)).reported()
}
