use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use waybill_engine::{Access, Batch, Checked, Fault, Fetch, Source, SourceProfile};

use super::DAY;
use super::agenda::Timing;
use super::model::Calendar;
use super::origin::Origin;
use super::refresh::{Refresher, stopped};
use super::reminders::{self, Reminders, first_few};
use super::zone::timestamp;
use crate::download::Validators;
use crate::portions::Portions;
use crate::saved::{read_cursor, write_cursor};

const FIELDS: &[&str] = &["end", "all_day", "location", "uid"];

pub struct CalendarSource {
    refresher: Refresher,
    timing: Timing,
    portions: Portions,
}

#[derive(Clone, Serialize, Deserialize)]
struct Cursor {
    place: String,
    validators: Validators,
    /// The last copy. It lacks the events that had ended by `horizon`.
    calendar: Arc<Calendar>,
    horizon: i64,
    /// Only between the batches of one look.
    unfinished: Option<Look>,
}

/// What a look at the calendar must know of the past.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Look {
    /// Events that have ended since this instant without a reminder were missed.
    since: i64,
    /// Events that start by this instant were due before the calendar was first read.
    baseline_until: Option<i64>,
}

impl CalendarSource {
    pub fn new(origin: Origin, timing: Timing) -> Self {
        Self { refresher: Refresher::new(origin), timing, portions: Portions::default() }
    }

    async fn look(&self, calendar: &Arc<Calendar>, look: Look, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        let (calendar, timing, now) = (calendar.clone(), self.timing.clone(), fetch.now.as_second());
        let reminders =
            off_thread(move || Reminders::new(&calendar, timing.agenda(&calendar, look.since, now))).await?;
        reminders.unseen(look.baseline_until, fetch.known).await
    }

    /// Brings the copy up to date if it can, and reminds from it in any case.
    async fn go_on(&self, last: Cursor, look: Look, fetch: Fetch<'_>) -> Result<(Batch, Cursor), Fault> {
        let mut batch = self.look(&last.calendar, look, fetch).await?;
        let horizon = horizon(look, fetch);
        // After the clock is set back, events are to come that the copy lacks.
        let validators = (last.horizon <= horizon).then(|| last.validators.clone());
        match self.refresher.refresh(&mut batch, validators, horizon, fetch.now).await {
            None => Ok((batch, last)),
            Some((calendar, validators)) => {
                let cursor = Cursor { calendar: Arc::new(calendar), validators, horizon, ..last };
                Ok((self.look(&cursor.calendar, look, fetch).await?, cursor))
            }
        }
    }

    /// The first read of a place. It goes on from the `former` one only if the two share an event.
    async fn begin(
        &self,
        former: Option<Cursor>,
        look: &mut Look,
        fetch: Fetch<'_>,
    ) -> Result<(Batch, Cursor), Fault> {
        let horizon = horizon(*look, fetch);
        let (calendar, validators) = self.read(horizon, fetch.now).await?;
        let former_uids: HashSet<_> =
            former.iter().flat_map(|it| &it.calendar.series).flat_map(|it| &it.uid).collect();
        if !calendar.series.iter().flat_map(|series| &series.uid).any(|uid| former_uids.contains(uid)) {
            let now = fetch.now.as_second();
            *look = Look { since: now, baseline_until: Some(now + self.timing.before) };
        }
        let place = self.refresher.origin.place();
        let cursor = Cursor { place, validators, calendar: Arc::new(calendar), horizon, unfinished: None };
        Ok((self.look(&cursor.calendar, *look, fetch).await?, cursor))
    }

    async fn read(&self, horizon: i64, now: Timestamp) -> Result<(Calendar, Validators), Fault> {
        Ok(self.refresher.origin.read(None, horizon, now).await?.unwrap_or_default())
    }
}

#[async_trait]
impl Access for CalendarSource {
    async fn check(&self) -> Result<Checked, Fault> {
        let (now, timing) = (Timestamp::now(), self.timing.clone());
        let (calendar, _) = self.read(now.as_second(), now).await?;
        let proves = off_thread(move || summary(&calendar, &timing, now.as_second())).await?;
        Ok(Checked::new(proves, "That this computer will be awake then."))
    }
}

#[async_trait]
impl Source for CalendarSource {
    fn profile(&self) -> SourceProfile {
        let origin = &*self.refresher.origin;
        let profile = |minutes: u64| SourceProfile {
            fields: Some(FIELDS),
            ..SourceProfile::new(origin.place(), Duration::from_secs(minutes * 60))
        };
        match origin {
            Origin::Web(_) => SourceProfile { remote: true, ..profile(15) },
            Origin::File { .. } => profile(1),
        }
    }

    fn follows_moves(&self) -> bool {
        true
    }

    async fn changed(&self, _cursor: Option<&str>) {
        match &*self.refresher.origin {
            Origin::File { watch, .. } => watch.changed().await,
            Origin::Web(_) => std::future::pending().await,
        }
    }

    async fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        if let Some(batch) = self.portions.next(fetch)? {
            return Ok(batch);
        }
        let saved = fetch.cursor.map(str::to_owned);
        let last = off_thread(move || read_cursor::<Cursor>(saved.as_deref())).await??;
        let usual = Look { since: fetch.last_success.unwrap_or(fetch.now).as_second(), baseline_until: None };
        let mut look = last.as_ref().and_then(|last| last.unfinished).unwrap_or(usual);
        let (mut batch, cursor) = match last {
            Some(last) if last.place == self.refresher.origin.place() => {
                self.go_on(last, look, fetch).await?
            }
            former => self.begin(former, &mut look, fetch).await?,
        };
        let write = |unfinished| {
            let cursor = Cursor { unfinished, ..cursor.clone() };
            off_thread(move || write_cursor(&cursor))
        };
        batch.cursor = write(None).await??;
        if batch.offers.is_empty() {
            return Ok(batch);
        }
        Ok(self.portions.first(batch, write(Some(look)).await??, fetch))
    }
}

/// A whole day, so that an unchanged calendar is written to the store at most once a day.
fn horizon(look: Look, fetch: Fetch) -> i64 {
    (look.since.min(fetch.now.as_second()).div_euclid(DAY) - 1) * DAY
}

/// Runs on another thread, without waiting for its turn among the downloads.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Fault> {
    tokio::task::spawn_blocking(work).await.map_err(stopped)
}

fn summary(calendar: &Calendar, timing: &Timing, now: i64) -> String {
    let next = match timing.upcoming(calendar, now..now + 366 * DAY).occurrences.first() {
        Some((_, next)) => {
            format!("The next event is \"{}\" at {}.", next.details.title, timestamp(next.start))
        }
        None => "It has no event in the coming year.".to_owned(),
    };
    let unreadable =
        calendar.unreadable.iter().map(|it| format!("\"{}\" cannot be read: {}", it.title, it.cause));
    let flaws: Vec<_> = unreadable.chain(reminders::doubts(calendar).into_iter().map(|(_, it)| it)).collect();
    let flaws = if flaws.is_empty() { String::new() } else { format!(" {}.", first_few(&flaws, "; ")) };
    format!("The calendar can be read. {next}{flaws}")
}
