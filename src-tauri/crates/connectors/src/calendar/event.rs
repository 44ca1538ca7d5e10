//! One VEVENT.

use std::sync::Arc;

use calcard::icalendar::{
    ICalendarComponent, ICalendarDuration, ICalendarEntry, ICalendarParameterName, ICalendarPeriod,
    ICalendarProperty as Property, ICalendarValue,
};

use super::model::{Details, End, Event, Time, Unreadable};
use super::rule::Rule;
use crate::markup::{filled, shorten};

/// Each occurrence copies the event's texts.
const LONGEST_TEXT: usize = 10_000;

pub fn read(component: &ICalendarComponent) -> Result<Event, Unreadable> {
    let title = text(component, Property::Summary).unwrap_or_else(|| "Untitled event".to_owned());
    let unreadable = |cause: String| Unreadable { title: title.clone(), cause };
    let replaces = time(component, Property::RecurrenceId).map_err(unreadable)?;
    let start = time(component, Property::Dtstart).map_err(unreadable)?.or(replaces.clone());
    let start = start.ok_or_else(|| unreadable("it has no DTSTART".to_owned()))?;
    let rules = rules(component, &start).map_err(unreadable)?;

    let mut doubts = Vec::new();
    let end = end(component).unwrap_or_else(|doubt| {
        doubts.push(doubt);
        None
    });
    let added = dates(component, Property::Rdate, &mut doubts);
    let removed = dates(component, Property::Exdate, &mut doubts).into_iter().map(|(time, _)| time).collect();
    if component.entries.iter().any(|entry| entry.name.as_str().eq_ignore_ascii_case("EXRULE")) {
        doubts.push("its EXRULE is not supported".to_owned());
    }
    let [description, location, url, status] =
        [Property::Description, Property::Location, Property::Url, Property::Status]
            .map(|it| text(component, it));
    let range = |id: &ICalendarEntry| id.has_parameter(&ICalendarParameterName::Range);
    Ok(Event {
        details: Arc::new(Details { title, description, location, url }),
        end: end.unwrap_or(End::After { days: start.is_whole_day().into(), seconds: 0 }),
        start,
        sequence: value(component, &Property::Sequence).and_then(|(_, it)| it.as_integer()).unwrap_or(0),
        is_cancelled: status
            .is_some_and(|it| ["CANCELLED", "CANCELED"].contains(&it.to_uppercase().as_str())),
        rules,
        added,
        removed,
        replaces,
        replaces_later_ones: component.property(&Property::RecurrenceId).is_some_and(range),
        doubts,
    })
}

pub fn value<'a>(
    component: &'a ICalendarComponent,
    name: &Property,
) -> Option<(&'a ICalendarEntry, &'a ICalendarValue)> {
    let entry = component.property(name)?;
    Some((entry, entry.values.first().filter(|value| !is_blank(value))?))
}

fn is_blank(value: &ICalendarValue) -> bool {
    value.as_text().is_some_and(|text| text.trim().is_empty())
}

pub fn text(component: &ICalendarComponent, name: Property) -> Option<String> {
    let text = filled(value(component, &name)?.1.as_text()?)?;
    Some(shorten(&text, LONGEST_TEXT))
}

pub fn time(component: &ICalendarComponent, name: Property) -> Result<Option<Time>, String> {
    let read = |(entry, value): (&ICalendarEntry, &ICalendarValue)| {
        let time = value.as_partial_date_time().and_then(|written| Time::new(written, entry.tz_id()));
        time.ok_or_else(|| no_date(&name))
    };
    value(component, &name).map(read).transpose()
}

fn no_date(name: &Property) -> String {
    format!("its {} is not a date such as 20260131 or 20260131T090000", name.as_str())
}

fn end(component: &ICalendarComponent) -> Result<Option<End>, String> {
    match (time(component, Property::Dtend)?, value(component, &Property::Duration)) {
        (Some(end), _) => Ok(Some(End::At(end))),
        (None, Some((_, ICalendarValue::Duration(duration)))) => Ok(Some(after(duration))),
        (None, Some(_)) => Err("its DURATION is not a length such as PT1H30M".to_owned()),
        (None, None) => Ok(None),
    }
}

fn after(duration: &ICalendarDuration) -> End {
    if duration.neg {
        return End::After { days: 0, seconds: 0 };
    }
    let days = i64::from(duration.weeks) * 7 + i64::from(duration.days);
    End::After { days, seconds: duration.as_seconds() - days * super::DAY }
}

/// An empty RRULE, which some programs give every event, is none.
pub fn rules(component: &ICalendarComponent, start: &Time) -> Result<Vec<Rule>, String> {
    let values = component.properties(&Property::Rrule).flat_map(|entry| &entry.values);
    let written = values.filter(|value| !is_blank(value)).filter_map(ICalendarValue::as_text);
    written
        .map(|text| Rule::new(text, start).map_err(|why| format!("its RRULE cannot be used: {why}")))
        .collect()
}

/// The values of every RDATE or EXDATE.
pub fn dates(
    component: &ICalendarComponent,
    name: Property,
    doubts: &mut Vec<String>,
) -> Vec<(Time, Option<End>)> {
    let date = |value: &ICalendarValue, zone| match value {
        ICalendarValue::PartialDateTime(start) => Some((Time::new(start, zone)?, None)),
        ICalendarValue::Period(ICalendarPeriod::Range { start, end }) => {
            Some((Time::new(start, zone)?, Time::new(end, zone).map(End::At)))
        }
        ICalendarValue::Period(ICalendarPeriod::Duration { start, duration }) => {
            Some((Time::new(start, zone)?, Some(after(duration))))
        }
        _ => None,
    };
    let mut all = Vec::new();
    for entry in component.entries.iter().filter(|entry| entry.name == name) {
        all.extend(
            entry.values.iter().filter(|value| !is_blank(value)).map(|value| date(value, entry.tz_id())),
        );
    }
    doubts.extend(all.iter().any(Option::is_none).then(|| no_date(&name)));
    all.into_iter().flatten().collect()
}
