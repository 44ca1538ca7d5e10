//! `items`, `jobs` and `dead`, a page at a time so that any length fits in memory.

use serde::Serialize;
use serde::de::DeserializeOwned;
use waybill_hub::Client;
use waybill_hub::engine::view::v2::{ItemQuery, ItemView, JobQuery, JobState, JobView};
use waybill_hub::v2::Request;

use super::Outcome;
use crate::output::{Output, remark};
use crate::suggest;
use crate::text::{brief_state, excerpt, headline, job_state, label, local, sentence, target};

const PAGE: u32 = 250;
const ITEM_HEADING: [&str; 6] = ["ID", "SAVED", "SOURCE", "STATE", "SENDER", "TEXT"];

pub async fn items(client: &mut Client, query: ItemQuery, limit: u32, out: &mut Output) -> Outcome {
    if query.after.is_some() && limit != 0 {
        return next_items(client, query, limit, out).await;
    }
    let list = List {
        request: &|before, limit| Request::Items { query: ItemQuery { before, limit, ..query.clone() } },
        id: |view: &ItemView| &view.item.id,
        keep: |_| true,
        empty: "No items.",
    };
    list.print(client, limit, out, table(&ITEM_HEADING, item_row)).await
}

/// The items that directly follow `after`, so that a script which goes on from the newest of them skips none.
async fn next_items(client: &mut Client, query: ItemQuery, limit: u32, out: &mut Output) -> Outcome {
    let query = ItemQuery { oldest_first: Some(true), limit: Some(limit.saturating_add(1)), ..query };
    let mut items: Vec<ItemView> = client.ask(Request::Items { query }).await?;
    let has_more = items.len() > limit as usize;
    items.truncate(limit as usize);
    items.reverse();
    out.show(&items, |out| match items.is_empty() {
        true => out.line("No items."),
        false => table(&ITEM_HEADING, item_row)(&items, out),
    });
    if let Some(newest) = items.first().filter(|_| has_more && !out.json) {
        remark(&format!("There are newer ones. `--after {}` gives the next.", newest.item.id));
    }
    Ok(true)
}

fn item_row(view: &ItemView) -> Vec<String> {
    let item = &view.item;
    // "Queued" alone would make a delivered item look like a refused one.
    let mut outcomes: Vec<_> =
        view.jobs.iter().flatten().map(brief_state).chain(view.reason.map(label)).collect();
    outcomes.sort();
    outcomes.dedup();
    let state = match outcomes.is_empty() {
        true => label(view.state),
        false => format!("{}: {}", label(view.state), outcomes.join(", ")),
    };
    let text =
        Some(headline(item)).filter(|text| !text.is_empty()).or(view.detail.clone()).unwrap_or_default();
    let sender = excerpt(item.content.sender.as_deref().unwrap_or("-"), 30);
    vec![item.id.clone(), local(item.received), item.source.clone(), state, sender, text]
}

pub async fn jobs(client: &mut Client, query: JobQuery, limit: u32, out: &mut Output) -> Outcome {
    let rows = table(&["ID", "QUEUED", "TO", "STATE", "TRIES", "TEXT"], job_row);
    list_jobs(client, query, |_| true, limit, "No jobs.", out, rows).await
}

fn job_row(job: &JobView) -> Vec<String> {
    let agent = job.agent.as_ref().map(|name| format!("(agent {name}) ")).unwrap_or_default();
    let text = agent + &excerpt(job.text.as_deref().unwrap_or_default(), 60);
    vec![
        job.id.clone(),
        local(job.created),
        target(&job.destination, job.recipient.as_deref()),
        job_state(job.state, job.hold),
        job.attempts.to_string(),
        text,
    ]
}

pub async fn dead(client: &mut Client, destination: Option<String>, limit: u32, out: &mut Output) -> Outcome {
    let states = Some(vec![JobState::Retrying, JobState::Refused, JobState::InDoubt]);
    let query = JobQuery { destination, states, ..JobQuery::default() };
    let letters =
        |page: &[JobView], out: &mut Output| page.iter().for_each(|job| print_dead_letter(job, out));
    list_jobs(client, query, |_| true, limit, "No failed messages.", out, letters).await
}

fn print_dead_letter(job: &JobView, out: &mut Output) {
    let needs_you = if job.needs_human { ", needs you" } else { "" };
    out.line(format!(
        "{}  {}  {}: {}{needs_you}",
        job.id,
        local(job.created),
        target(&job.destination, job.recipient.as_deref()),
        label(job.state)
    ));
    let lines = [
        job.agent.as_ref().map(|name| format!("From the agent {name}.")),
        job.text.as_deref().map(|text| format!("| {}", excerpt(text, 76))),
        job.error.as_deref().map(sentence),
        job.remedy.clone(),
        job.next_attempt.map(|time| format!("Next attempt at {}.", local(time))),
        Some(suggest::for_dead_letter(job).join("  or  ")),
    ];
    for line in lines.into_iter().flatten() {
        out.line(format!("  {line}"));
    }
}

/// Prints the jobs of the query for which `keep` is true.
pub async fn list_jobs(
    client: &mut Client,
    query: JobQuery,
    keep: fn(&JobView) -> bool,
    limit: u32,
    empty: &'static str,
    out: &mut Output,
    for_people: impl FnMut(&[JobView], &mut Output),
) -> Outcome {
    let request = &|before, limit| Request::Jobs { query: JobQuery { before, limit, ..query.clone() } };
    List { request, id: |job: &JobView| &job.id, keep, empty }.print(client, limit, out, for_people).await
}

/// Prints pages as one table.
fn table<T>(heading: &[&str], row: fn(&T) -> Vec<String>) -> impl FnMut(&[T], &mut Output) {
    let mut heading = Some(heading.iter().map(|&title| title.to_owned()).collect());
    let mut widths = Vec::new();
    move |page, out| {
        out.table(&mut widths, &heading.take().into_iter().chain(page.iter().map(row)).collect::<Vec<_>>())
    }
}

struct List<'a, T> {
    /// Asks for the page after an id.
    request: &'a dyn Fn(Option<String>, Option<u32>) -> Request,
    id: fn(&T) -> &str,
    keep: fn(&T) -> bool,
    empty: &'static str,
}

impl<T: Serialize + DeserializeOwned> List<'_, T> {
    async fn print(
        &self,
        client: &mut Client,
        limit: u32,
        out: &mut Output,
        mut for_people: impl FnMut(&[T], &mut Output),
    ) -> Outcome {
        let (mut before, mut shown) = (None, 0);
        loop {
            let wanted = if limit == 0 { PAGE } else { PAGE.min(limit - shown) };
            let mut page: Vec<T> = client.ask((self.request)(before, Some(wanted))).await?;
            let is_last = page.len() < wanted as usize;
            before = page.last().map(|row| (self.id)(row).to_owned());
            page.retain(self.keep);
            if out.json {
                for (index, row) in (shown..).zip(&page) {
                    out.verbatim(if index == 0 { b"[\n" } else { b",\n" });
                    out.value(row);
                }
            } else if !page.is_empty() {
                for_people(&page, out);
            }
            shown += page.len() as u32;
            if is_last || limit != 0 && shown == limit || out.is_closed() {
                break;
            }
        }
        match (out.json, shown) {
            (true, 0) => out.verbatim(b"[]\n"),
            (true, _) => out.verbatim(b"\n]\n"),
            (false, 0) => out.line(self.empty),
            (false, _) if shown == limit => {
                out.flush();
                remark(&format!("The newest {shown}. `--limit 0` gives all."));
            }
            (false, _) => {}
        }
        Ok(true)
    }
}
