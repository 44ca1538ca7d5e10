//! Turns an agenda into items, and tells the reminders that were given from those that were not.

use std::collections::HashMap;

use serde_json::{Map, Value};
use waybill_engine::{Batch, Content, Fault, Known, Offer, Remark, Standing, Warning};

use super::agenda::{Agenda, Found};
use super::model::{Calendar, Series};
use super::series::Occurrence;
use super::zone::timestamp;
use crate::portions::pause_at;
use crate::saved::digest;

const MISSED: &str = "The event had ended before Waybill could remind of it.";
const LOOKALIKE: &str =
    "An event with the same title, times and place, under another UID, has had its reminder.";

/// An occurrence with what it is known by.
pub struct Reminder {
    /// Of its UID and its start, so that a move makes a new reminder and an edit does not.
    key: String,
    /// Of its title, times and place, since some calendars get new UIDs at every download.
    likeness: String,
    uid: Option<String>,
    has_ended: bool,
    occurrence: Occurrence,
}

/// All that a look at a calendar can bring, before it is known what has been saved.
pub struct Reminders {
    reminders: Vec<Reminder>,
    /// With the key by which each is recorded once.
    unreadable: Vec<Offer>,
    doubts: Vec<(String, String)>,
    /// What does not depend on what has been saved.
    batch: Batch,
}

impl Reminders {
    pub fn new(calendar: &Calendar, Agenda { due, ended, next_look }: Agenda) -> Self {
        let warnings = titles(calendar, &due).map(|titles| Warning {
            fault: Fault::setup(
                "Events repeat more often than Waybill's limits allow",
                "Make them repeat less often or take them out of the calendar, or shorten `before`.",
            )
            .with_detail(titles),
            consequence: "some of their reminders come late or not at all".to_owned(),
        });
        let remarks = titles(calendar, &ended).map(|titles| {
            Remark::Gap(format!("More occurrences have passed than can be listed, of {titles}."))
        });
        let (warnings, remarks) = (Vec::from_iter(warnings), Vec::from_iter(remarks));
        let batch = Batch { warnings, remarks, next_check: Some(timestamp(next_look)), ..Batch::default() };

        let mut uses = HashMap::<String, usize>::new();
        // Two events can agree in everything, and each has its reminder.
        let mut unique = |name: String| {
            let count = uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            format!("{name}:{count}")
        };
        let mut reminders = Vec::new();
        for (found, has_ended) in [(ended, true), (due, false)] {
            for (series, occurrence) in found.occurrences {
                let (uid, details) = (calendar.series[series].uid.clone(), &occurrence.details);
                let (start, length) =
                    (occurrence.fixed_start, (occurrence.end - occurrence.start).to_string());
                let key = unique(format!("{}:{start}", digest(&[uid.as_ref().unwrap_or(&details.title)])));
                let looks =
                    digest(&[&details.title, details.location.as_deref().unwrap_or_default(), &length]);
                let likeness = unique(format!("like:{looks}:{start}"));
                reminders.push(Reminder { key, likeness, uid, has_ended, occurrence });
            }
        }
        Self { reminders, unreadable: unreadable(calendar), doubts: doubts(calendar), batch }
    }

    /// Leaves out what has been saved. Occurrences that start by `baseline_until` were due before the first sync.
    pub async fn unseen(self, baseline_until: Option<i64>, known: &dyn Known) -> Result<Batch, Fault> {
        let mut batch = self.batch;
        for (index, reminder) in self.reminders.into_iter().enumerate() {
            pause_at(index).await;
            batch.offers.extend(reminder.offer(baseline_until, known)?);
        }
        for (index, offer) in self.unreadable.into_iter().enumerate() {
            pause_at(index).await;
            batch.offers.extend((!known.contains(&offer.key)?).then_some(offer));
        }
        let mut new = Vec::new();
        for (index, (mark, doubt)) in self.doubts.into_iter().enumerate() {
            pause_at(index).await;
            if !known.contains(&mark)? {
                batch.marks.push(mark);
                new.push(doubt);
            }
        }
        batch.remarks.extend((!new.is_empty()).then(|| Remark::Gap(format!("{}.", first_few(&new, "; ")))));
        Ok(batch)
    }
}

impl Reminder {
    fn offer(self, baseline_until: Option<i64>, known: &dyn Known) -> Result<Option<Offer>, Fault> {
        if known.contains(&self.key)? {
            return Ok(None);
        }
        let is_past = baseline_until.is_some_and(|until| self.occurrence.start <= until);
        // A record leaves the reminder's own key unused, in case the clock was ahead or the guess is wrong.
        let (key, standing, aliases) = match (known.contains(&self.likeness)?, self.has_ended) {
            (true, true) => return Ok(None),
            (false, true) => {
                (format!("missed:{}", self.likeness), Standing::Quiet(MISSED.to_owned()), Vec::new())
            }
            (true, false) => {
                (format!("again:{}", self.likeness), Standing::Quiet(LOOKALIKE.to_owned()), Vec::new())
            }
            (false, false) => {
                (self.key, if is_past { Standing::Past } else { Standing::New }, vec![self.likeness])
            }
        };
        if aliases.is_empty() && known.contains(&key)? {
            return Ok(None);
        }
        Ok(Some(Offer { aliases, standing, ..Offer::new(key, content(&self.occurrence, self.uid)) }))
    }
}

fn content(occurrence: &Occurrence, uid: Option<String>) -> Content {
    let details = &occurrence.details;
    let fields = [
        ("end", Value::from(timestamp(occurrence.end).to_string())),
        ("all_day", occurrence.is_whole_day.into()),
        ("location", details.location.clone().into()),
        ("uid", uid.into()),
    ];
    Content {
        title: Some(details.title.clone()),
        text: details.description.clone(),
        url: details.url.clone(),
        time: Some(timestamp(occurrence.start)),
        fields: Map::from_iter(fields.map(|(name, value)| (name.to_owned(), value))),
        ..Content::default()
    }
}

fn unreadable(calendar: &Calendar) -> Vec<Offer> {
    let offers = calendar.unreadable.iter().map(|event| {
        let cause = format!("the event \"{}\" has no reminder, because {}", event.title, event.cause);
        let content = Content { title: Some(event.title.clone()), ..Content::default() };
        let key = format!("unreadable:{}", digest(&[&cause]));
        Offer { standing: Standing::Unreadable(cause), ..Offer::new(key, content) }
    });
    offers.collect()
}

/// Each as a mark and a sentence.
pub fn doubts(calendar: &Calendar) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for event in calendar.series.iter().flat_map(Series::events) {
        let sentence = |doubt| format!("The reminders of \"{}\" may be wrong: {doubt}", event.details.title);
        all.extend(event.doubts.iter().map(sentence).map(|it| (format!("doubt:{}", digest(&[&it])), it)));
    }
    all
}

/// Of the series that were cut off, if any.
fn titles(calendar: &Calendar, found: &Found) -> Option<String> {
    let titles: Vec<_> =
        found.cut_off.iter().map(|series| format!("\"{}\"", calendar.series[*series].title())).collect();
    (!titles.is_empty()).then(|| first_few(&titles, ", "))
}

pub fn first_few(all: &[String], separator: &str) -> String {
    match all.split_at(all.len().min(3)) {
        (first, []) => first.join(separator),
        (first, rest) => format!("{}{separator}and {} more", first.join(separator), rest.len()),
    }
}
