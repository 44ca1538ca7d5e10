//! An item at each time that a cron expression names.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use waybill_engine::{
    Access, Batch, Checked, Content, Cron, Fault, Fetch, Offer, Source, SourceProfile, Standing,
};

use crate::saved::{read_cursor, write_cursor};
use crate::{Context, SettingError, Settings};

/// Stands between the expression and its zone in [`Schedule::times`].
const ZONE_MARK: &str = " in ";

/// An item at set times. A time missed while the computer was off or asleep fires once afterwards.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Schedule")]
pub struct ScheduleSettings {
    /// Minute, hour, day, month and weekday: "0 7 * * MON-FRI" is 07:00 on working days.
    #[schemars(title = "Times (cron)")]
    cron: String,
    /// Such as Europe/Berlin. Without one, the schedule follows this computer's zone.
    #[schemars(title = "Time zone")]
    timezone: Option<String>,
}

impl Settings for ScheduleSettings {
    type Connector = dyn Source;
    const TYPE: &'static str = "schedule";

    fn build(self, context: &Context) -> Result<Arc<dyn Source>, SettingError> {
        // First without the zone, to tell which key is wrong.
        Cron::parse(&self.cron, None).map_err(|error| SettingError::new("cron", error))?;
        let zone = self.timezone.as_deref();
        let cron = Cron::parse(&self.cron, zone).map_err(|error| SettingError::new("timezone", error))?;
        let times = zone.map_or(self.cron.clone(), |zone| format!("{}{ZONE_MARK}{zone}", self.cron));
        Ok(Arc::new(Schedule { name: context.name.clone(), times, cron }))
    }
}

struct Schedule {
    name: String,
    /// The expression and its zone, in words.
    times: String,
    cron: Cron,
}

#[derive(Serialize, Deserialize)]
struct Cursor {
    times: String,
    /// No tick up to this time is owed.
    settled: Timestamp,
}

impl Cursor {
    /// The latest time that the saved schedule has missed.
    fn missed(&self, now: Timestamp) -> Option<Timestamp> {
        let (cron, zone) = match self.times.split_once(ZONE_MARK) {
            Some((cron, zone)) => (cron, Some(zone)),
            None => (self.times.as_str(), None),
        };
        Cron::parse(cron, zone).ok()?.latest_until(now).filter(|tick| *tick > self.settled)
    }
}

#[async_trait]
impl Access for Schedule {
    async fn check(&self) -> Result<Checked, Fault> {
        let next = self.cron.next_after(Timestamp::now());
        let next =
            next.ok_or_else(|| Fault::setup("The schedule has no time left", "Change its cron expression."))?;
        Ok(Checked::new(format!("The next time is {next}."), "That this computer will be awake then."))
    }
}

#[async_trait]
impl Source for Schedule {
    fn profile(&self) -> SourceProfile {
        SourceProfile {
            always_fires: true,
            fields: Some(&[]),
            // Polling only serves to notice that the clock was set.
            ..SourceProfile::new(&self.times, Duration::from_secs(60))
        }
    }

    async fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        let last: Option<Cursor> = read_cursor(fetch.cursor)?;
        // After the clock is set back, ticks come round again, and their keys keep them from firing twice.
        // Waiting for the old time instead would silence a schedule whose clock was once a year ahead.
        let settled = last.as_ref().map_or(fetch.now, |last| last.settled.min(fetch.now));
        let tick = self.cron.latest_until(fetch.now).filter(|tick| *tick > settled);
        let (offer, settled) = match last.filter(|last| last.times != self.times) {
            Some(edited) => (self.owed_across_edit(&edited, tick, fetch.now), fetch.now),
            None => (tick.map(|tick| self.offer(tick)), tick.unwrap_or(settled)),
        };
        Ok(Batch {
            offers: offer.into_iter().collect(),
            cursor: write_cursor(&Cursor { times: self.times.clone(), settled })?,
            next_check: self.cron.next_after(fetch.now),
            ..Batch::default()
        })
    }
}

impl Schedule {
    /// The time of the edit is unknown, so a tick is surely owed only if both schedules have missed one.
    fn owed_across_edit(&self, old: &Cursor, tick: Option<Timestamp>, now: Timestamp) -> Option<Offer> {
        let missed = old.missed(now)?;
        Some(tick.map(|tick| self.offer(tick)).unwrap_or_else(|| {
            let why =
                format!("It is a missed time of \"{}\", which was the schedule before an edit.", old.times);
            Offer { standing: Standing::Quiet(why), ..self.offer(missed) }
        }))
    }

    fn offer(&self, tick: Timestamp) -> Offer {
        let (title, text) = (Some(self.name.clone()), Some(format!("Scheduled for {tick}")));
        Offer::new(tick.to_string(), Content { title, text, time: Some(tick), ..Content::default() })
    }
}
