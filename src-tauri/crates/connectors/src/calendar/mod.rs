//! Reminders of the events in an iCalendar file.
//!
//! `origin` gets the file, and `parse` makes a `model::Calendar` of it. `agenda` asks each `series` what is
//! due, and `reminders` turns that into items. Times are whole seconds since 1970: an *instant* counts them in
//! UTC, and a *local* time as some wall clock shows them.

mod agenda;
mod event;
mod model;
mod origin;
mod parse;
mod refresh;
mod reminders;
mod rule;
mod series;
mod source;
mod zone;

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Deserialize;
use waybill_engine::Source;

use crate::download::{Location, Remote};
use crate::local::disk;
use crate::{Context, Interval, Kind, Secret, SettingError, Settings};
use origin::Origin;

pub(crate) const SOURCES: &[Kind<dyn Source>] = &[Kind::of::<CalendarSettings>()];

const DAY: i64 = 24 * 3600;
const USUALLY_BEFORE: i64 = 10 * 60;

/// A reminder before each event of a calendar.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Calendar")]
pub struct CalendarSettings {
    /// The calendar's iCal or webcal address. It is treated as a secret, since it opens the calendar to anybody.
    #[schemars(title = "Address")]
    url: Option<Secret>,
    /// An .ics file, in place of an address.
    #[schemars(title = "File", extend("x-path" = "file"))]
    path: Option<String>,
    /// How long before an event's start to remind.
    #[schemars(title = "Remind before", extend("default" = "10m"))]
    before: Option<Interval>,
    /// For whole days and for times without a zone, such as Europe/Berlin. Without one, this computer's.
    #[schemars(title = "Time zone", extend("x-advanced" = true))]
    timezone: Option<String>,
}

impl Settings for CalendarSettings {
    type Connector = dyn Source;
    const TYPE: &'static str = "calendar";

    fn build(self, context: &Context) -> Result<Arc<dyn Source>, SettingError> {
        let origin = match (self.url, self.path) {
            (Some(url), None) => {
                let remote = Remote::new(&origin::CALENDAR, Location::Secret(url), BTreeMap::new(), context)?;
                Origin::Web(Box::new(remote))
            }
            (None, Some(path)) => Origin::file(disk::configured(&path, context)?),
            (Some(_), Some(_)) => return Err(SettingError::new("path", "give `url` or `path`, not both")),
            (None, None) => return Err(SettingError::new("", "a calendar needs `url` or `path`")),
        };
        let zone = |name: String| {
            let message = format!("\"{name}\" is not a time zone such as \"Europe/Berlin\"");
            TimeZone::get(&name).map_err(|_| SettingError::new("timezone", message))
        };
        let before = self.before.map_or(USUALLY_BEFORE, |before| before.0.as_secs() as i64);
        let timing = agenda::Timing { before, zone: self.timezone.map(zone).transpose()? };
        Ok(Arc::new(source::CalendarSource::new(origin, timing)))
    }
}
