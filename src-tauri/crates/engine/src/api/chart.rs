//! The last 30 days, counted from the state that each job and item is in now, as the audit counts them.

use std::collections::BTreeMap;

use jiff::ToSpan;
use jiff::tz::TimeZone;

use crate::clock::{DAY, Time};
use crate::store::{items, queue};
use crate::view::v2::{ChartDay, Day, ItemState, JobState};
use crate::{Error, History};

const DAYS: u32 = 30;

impl History {
    /// The last 30 local days, oldest first. A message counts on the day on which it came to its state, and an item
    /// on the day on which it was saved.
    pub fn chart(&self) -> Result<Vec<ChartDay>, Error> {
        let zone = TimeZone::system();
        let date = |time: Time| time.stamp().to_zoned_datetime(zone.clone()).date();
        let empty = |date: String| ChartDay { day: Day { date, ..Day::default() }, unknown: 0 };
        let dates = date(self.now).series((-1).day()).take(DAYS as usize);
        let mut days: BTreeMap<_, _> = dates.map(|date| (date, empty(date.to_string()))).collect();
        let span = self.now - DAY * (DAYS + 1)..self.now + DAY;

        for (time, state, count) in self.read_items(|db| items::review::unsent_by_time(db, &span))? {
            match (days.get_mut(&date(time)), state) {
                (Some(counts), ItemState::Dropped) => counts.day.dropped += count,
                (Some(counts), _) => counts.unknown += count,
                (None, _) => {}
            }
        }
        for (time, stage, count) in self.read_queue(|db| queue::history::stages_by_time(db, &span))? {
            let Some(ChartDay { day, .. }) = days.get_mut(&date(time)) else { continue };
            match stage.state() {
                JobState::Delivered => day.delivered += count,
                JobState::Refused => day.refused += count,
                JobState::Dropped => day.dropped += count,
                _ => {}
            }
        }
        Ok(days.into_values().collect())
    }
}
