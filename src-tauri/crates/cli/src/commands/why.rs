//! `why` and `preview`: what the rules did with an item, and what they would do.

use waybill_hub::engine::view::{ItemView, JobTrail, Preview, Verdict, Why};
use waybill_hub::{Client, Request};

use super::Outcome;
use crate::output::Output;
use crate::text::{excerpt, headline, label, local, sentence};

const LONGEST_TEXT: usize = 400;

pub async fn why(client: &mut Client, id: String, out: &mut Output) -> Outcome {
    let why: Why = client.request(Request::Why { id }).await?;
    out.show(&why, |out| {
        print_item(&why.item, out);
        fact(out, "Allowlist", &why.allowlist);
        for verdict in &why.rules {
            fact(out, "Rule", &describe(verdict));
        }
        if let Some(error) = &why.error {
            fact(out, "Jobs", &format!("unknown: {error}"));
        }
        for trail in &why.jobs {
            out.line("");
            print_job(trail, out);
        }
    });
    Ok(true)
}

fn fact(out: &mut Output, name: &str, value: &str) {
    out.line(format!("{name:11}{value}"));
}

fn known_facts<const N: usize>(out: &mut Output, facts: [(&str, Option<String>); N]) {
    for (name, value) in facts {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            fact(out, name, &value);
        }
    }
}

fn print_item(view: &ItemView, out: &mut Output) {
    let (item, content) = (&view.item, &view.item.content);
    let short = |text: &Option<String>| text.as_deref().map(|text| excerpt(text, LONGEST_TEXT));
    let files: Vec<_> = content.attachments.iter().map(|file| file.name.as_str()).collect();
    let state: Vec<_> = [Some(label(view.state)), view.reason.map(label), view.detail.clone()]
        .into_iter()
        .flatten()
        .collect();
    let facts = [
        ("Item", Some(item.id.clone())),
        ("Saved", Some(format!("{} from {}", local(item.received), item.source))),
        ("Dated", content.time.map(local)),
        ("Sender", short(&content.sender)),
        ("Title", short(&content.title)),
        ("Text", short(&content.text).or((!view.has_content).then(|| "(not kept)".to_owned()))),
        ("Address", content.url.clone()),
        ("Files", Some(files.join(", "))),
        ("State", Some(state.join(": "))),
    ];
    known_facts(out, facts);
}

fn print_job(JobTrail { job, history }: &JobTrail, out: &mut Output) {
    fact(out, "Job", &format!("{} to {}: {}", job.id, job.destination, label(job.state)));
    let text = job.text.as_deref().map(|text| excerpt(text, LONGEST_TEXT));
    known_facts(out, [("Rule", job.rule.clone()), ("Digest", job.digest.clone()), ("Text", text)]);
    for attempt in history {
        fact(
            out,
            "Attempt",
            &format!("{}  {}: {}", local(attempt.at), label(attempt.outcome), attempt.reply),
        );
    }
    let unsaid = job.error.as_ref().filter(|&error| history.last().is_none_or(|last| last.reply != *error));
    let facts = [
        ("Problem", unsaid.map(|error| sentence(error))),
        ("Remedy", job.remedy.clone()),
        ("Next try", job.next_attempt.map(local)),
    ];
    known_facts(out, facts);
}

fn describe(verdict: &Verdict) -> String {
    let detail = verdict.detail.as_ref().map(|detail| format!(" ({detail})")).unwrap_or_default();
    format!("\"{}\" {}{detail}", verdict.rule, label(verdict.result))
}

pub async fn preview(client: &mut Client, rule: Option<String>, limit: u32, out: &mut Output) -> Outcome {
    let limit = if limit == 0 { u32::MAX } else { limit };
    let previews: Vec<Preview> = client.request(Request::Preview { rule, draft: None, limit }).await?;
    out.show(&previews, |out| {
        for same_item in previews.chunk_by(|a, b| a.item.id == b.item.id) {
            let item = &same_item[0].item;
            out.line(format!("{}  {}  {}", item.id, item.source, headline(item)));
            same_item.iter().for_each(|preview| print_preview(preview, out));
        }
        out.line(if previews.is_empty() {
            "No saved item is read by a rule yet."
        } else {
            "Nothing was sent."
        });
    });
    Ok(true)
}

fn print_preview(preview: &Preview, out: &mut Output) {
    let barred = if preview.allowed { "" } else { ", but the sender is not allowed" };
    out.line(format!("  {}{barred}", describe(&preview.verdict)));
    for message in &preview.messages {
        for (index, part) in message.parts.iter().enumerate() {
            let count = message.parts.len();
            let which = if count > 1 { format!(", part {} of {count}", index + 1) } else { String::new() };
            out.line(format!("    to {}{which}", message.destination));
            out.block("    | ", part);
        }
    }
}
