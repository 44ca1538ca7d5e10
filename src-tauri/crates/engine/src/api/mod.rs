//! What the hub may ask of the engine.

mod items;
mod jobs;
mod preview;
mod repair;
mod replay;
mod send;

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use jiff::ToSpan;
use jiff::tz::TimeZone;

use crate::clock::{DAY, Time};
use crate::state::Core;
use crate::store::queue::Stage;
use crate::store::{self, create_private};
use crate::view::{Audit, Day, Status, StoreName};
use crate::{Engine, Error, health, upkeep};

const CHART_DAYS: i32 = 30;

impl Engine {
    pub fn status(&self) -> Status {
        health::status(&mut self.shared.look())
    }

    pub async fn audit(&self) -> Audit {
        upkeep::audit::run(&self.shared).await
    }

    /// The last 30 local days, oldest first.
    pub fn chart(&self) -> Result<Vec<Day>, Error> {
        let mut core = self.shared.look();
        let (zone, now) = (TimeZone::system(), core.now());
        let date = |time: Time| time.stamp().to_zoned_datetime(zone.clone()).date();
        let dates = date(now).series((-1).day()).take(CHART_DAYS as usize);
        let mut days: BTreeMap<_, _> =
            dates.map(|date| (date, Day { date: date.to_string(), ..Day::default() })).collect();
        let since = now - DAY * (CHART_DAYS as u32 + 1);
        let drops = core.items.read(|db| store::items::history::drops_since(db, since))?;
        let jobs = core.queue.read(|db| store::queue::history::activity_since(db, since))?;
        for (time, stage, count) in
            drops.into_iter().map(|(time, count)| (time, Stage::Dropped, count)).chain(jobs)
        {
            let Some(day) = days.get_mut(&date(time)) else { continue };
            match stage {
                Stage::Delivered => day.delivered += count,
                Stage::Dropped => day.dropped += count,
                _ => day.refused += count,
            }
        }
        Ok(days.into_values().collect())
    }

    pub fn set_paused(&self, paused: bool) -> Result<(), Error> {
        self.shared.change(|core| {
            if paused && core.paused.is_some() {
                return Ok(());
            }
            let since = paused.then(|| core.now());
            let stored = match since {
                Some(since) => create_private(&self.pause_marker)
                    .and_then(|mut file| write!(file, "{:.3}", since.stamp()).and_then(|()| file.sync_all())),
                None => std::fs::remove_file(&self.pause_marker),
            };
            // A pause holds at once, even if a full disk keeps it from outlasting a restart.
            core.paused = since;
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
        self.shared.change(|core| core.store(store).set_aside().inspect(|_| core.revive()))
    }

    /// Both copies are of the same moment.
    pub fn backup(&self, folder: &Path) -> Result<(), Error> {
        let core = self.shared.look();
        core.items.back_up(folder)?;
        core.queue.back_up(folder)
    }
}

fn known_destination(core: &Core, name: &str) -> Result<(), Error> {
    match core.plan.destinations.contains_key(name) {
        true => Ok(()),
        false => Err(Error::Unknown(format!("there is no destination \"{name}\""))),
    }
}

fn unknown_source(name: &str) -> Error {
    Error::Unknown(format!("there is no source \"{name}\""))
}

fn unknown_id(id: &str) -> Error {
    Error::Unknown(format!("nothing has the id \"{id}\""))
}
