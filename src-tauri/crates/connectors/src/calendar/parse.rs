//! From the bytes of an iCalendar file to the events in it that have not ended.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

use calcard::icalendar::{ICalendar, ICalendarComponentType, ICalendarProperty as Property};
use calcard::{Entry, Parser};
use regex::{Regex, bytes};

use super::model::{Basis, Calendar, Event, Series};
use super::{event, zone};
use crate::markup::{self, pattern};

const MOST_EVENTS: usize = 100_000;
const MOST_OWN_ZONES: usize = 200;

/// The error is a clause that says why this is no calendar. Events that ended before `horizon` are left out.
pub fn calendar(bytes: &[u8], content_type: &str, horizon: i64) -> Result<Calendar, &'static str> {
    let files = components(&text(bytes, content_type)?);
    let (mut calendar, mut by_uid) = (Calendar::default(), BTreeMap::<_, Vec<_>>::new());
    for file in &files {
        let header = |name: &str| {
            let entry = file
                .components
                .first()?
                .entries
                .iter()
                .find(|it| it.name.as_str().eq_ignore_ascii_case(name))?;
            markup::filled(entry.values.first()?.as_text()?)
        };
        calendar.floating_zone = calendar.floating_zone.or(header("X-WR-TIMEZONE"));
        let is_cancellation = header("METHOD").is_some_and(|method| method.eq_ignore_ascii_case("CANCEL"));
        for component in
            file.components.iter().filter(|it| it.component_type == ICalendarComponentType::VEvent)
        {
            let modified =
                event::time(component, Property::LastModified).unwrap_or_default().map(|it| it.local);
            match event::read(component) {
                Ok(mut event) => {
                    event.is_cancelled |= is_cancellation;
                    by_uid.entry(event::text(component, Property::Uid)).or_default().push((modified, event));
                }
                Err(unreadable) => calendar.unreadable.push(unreadable),
            }
        }
    }
    for (uid, mut events) in by_uid {
        events.sort_by_key(|(modified, event)| Reverse((event.sequence, *modified)));
        let events = events.into_iter().map(|(_, event)| event);
        let series = match uid {
            Some(uid) => latest_revisions(uid, events),
            None => {
                events.map(|event| Series { uid: None, master: Some(event), overrides: Vec::new() }).collect()
            }
        };
        calendar.series.extend(series.into_iter().filter(|series| !series.has_ended_by(horizon)));
    }
    define_zones(&mut calendar, &files);
    Ok(calendar)
}

fn text(bytes: &[u8], content_type: &str) -> Result<String, &'static str> {
    static FOLD: LazyLock<bytes::Regex> =
        LazyLock::new(|| bytes::Regex::new(r"\r*\n[ \t]").expect("the pattern is a tested literal"));
    static BOUNDARY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?imR)^(BEGIN|END):[ \t]*([A-Z]+)[ \t]*$"));
    static RULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?im)^RRULE(;[^:\n]*)?:"));

    // Before decoding, since a line may be folded in the middle of a character.
    let unfolded = FOLD.replace_all(bytes, &b""[..]);
    let text = markup::decode(&unfolded, content_type).replace("\r\n", "\n").replace('\r', "\n");
    let text = BOUNDARY.replace_all(text.trim_start(), "$1:$2");
    let boundaries: Vec<_> = BOUNDARY.find_iter(&text).map(|found| found.as_str()).collect();
    let count = |boundary: &str| boundaries.iter().filter(|it| it.eq_ignore_ascii_case(boundary)).count();
    match boundaries.last() {
        None if text.is_empty() => Err("it is empty"),
        None if text.starts_with('<') => Err("it is a web page, perhaps a sign-in or error page"),
        _ if count("BEGIN:VCALENDAR") == 0 => Err("it is not an iCalendar file"),
        Some(last) if !last.eq_ignore_ascii_case("END:VCALENDAR") => Err("it is cut off before its end"),
        _ if count("BEGIN:VEVENT") > MOST_EVENTS => Err("it has more than the limit of 100,000 events"),
        // The parser would fix a rule by guessing: it reads COUNT=-1 as 1, and passes over a mistyped UNTIL.
        _ => Ok(RULE.replace_all(&text, "RRULE;VALUE=TEXT:").into_owned()),
    }
}

/// A file may hold several calendars, and a stray END leaves the events after it outside any.
fn components(text: &str) -> Vec<ICalendar> {
    let (mut parser, mut files) = (Parser::new(text), Vec::new());
    loop {
        match parser.entry() {
            Entry::ICalendar(file) => files.push(file),
            Entry::Eof => return files,
            _ => {}
        }
    }
}

/// Makes series of the events that share a UID. The latest revision comes first.
fn latest_revisions(uid: String, events: impl Iterator<Item = Event>) -> Vec<Series> {
    let (mut overrides, mut masters): (Vec<_>, Vec<_>) = events.partition(|event| event.replaces.is_some());
    // Some programs give the master a RECURRENCE-ID too.
    if let Some(index) = overrides.iter().position(Event::recurs).filter(|_| masters.is_empty()) {
        masters.push(Event { replaces: None, replaces_later_ones: false, ..overrides.remove(index) });
    }
    let mut masters = masters.into_iter();
    let master = masters.next();
    // Some give one UID to all their events. Those that no revision sets apart are events of their own.
    let mut seen: HashSet<_> = master.iter().map(|it| (it.start.clone(), it.details.title.clone())).collect();
    let is_other = |event: &Event| {
        master.as_ref().is_some_and(|master| master.sequence == event.sequence)
            && (!event.recurs() || master.iter().all(|it| it.details.title != event.details.title))
            && seen.insert((event.start.clone(), event.details.title.clone()))
    };
    let alone = |event| Series { uid: Some(uid.clone()), master: Some(event), overrides: Vec::new() };
    let others: Vec<_> = masters.filter(is_other).map(alone).collect();
    [Series { uid: Some(uid), master, overrides }].into_iter().chain(others).collect()
}

/// Works out the file's own zones that are in use, and notes on each event a zone that nobody knows.
fn define_zones(calendar: &mut Calendar, files: &[ICalendar]) {
    let names = |event: &Event| -> BTreeSet<String> {
        let name = |basis: &Basis| if let Basis::Zone(name) = basis { Some(name.clone()) } else { None };
        event.times().filter_map(|time| name(&time.basis)).collect()
    };
    let used: BTreeSet<_> = calendar.series.iter().flat_map(Series::events).flat_map(names).collect();
    let definitions = files.iter().flat_map(|file| file.timezones().map(move |zone| (file, zone)));
    let needed = definitions.filter_map(|(file, zone)| {
        let name = event::text(zone, Property::Tzid)?;
        (used.contains(&name) && zone::of_place(&name).is_none()).then_some((name, file, zone))
    });
    let defined =
        needed.take(MOST_OWN_ZONES).filter_map(|(name, file, it)| Some((name, zone::offsets(file, it)?)));
    calendar.zones = defined.collect();

    let is_unknown = |name: &&String| !calendar.zones.contains_key(*name) && zone::named(name).is_none();
    let unknown: BTreeSet<_> = used.iter().filter(is_unknown).cloned().collect();
    for event in calendar.series.iter_mut().flat_map(|it| it.master.iter_mut().chain(&mut it.overrides)) {
        let doubt = |name| format!("its time zone \"{name}\" is unknown, so it is taken to have none");
        event.doubts.extend(names(event).intersection(&unknown).map(doubt));
    }
}
