//! `why`: what the rules did with an item.

use waybill_hub::engine::view::v2::{ItemView, JobHold, JobRole, JobTrail, Verdict, VerdictResult, Why};
use waybill_hub::{Client, Request};

use super::Outcome;
use crate::output::Output;
use crate::text::{describe_file, excerpt, job_state, label, local, sentence};

const LONGEST_TEXT: usize = 400;

pub async fn why(client: &mut Client, id: String, out: &mut Output) -> Outcome {
    let why: Why = client.request(Request::Why { id }).await?;
    out.show(&why, |out| {
        print_item(&why.item, out);
        fact(out, "Allowlist", &why.allowlist);
        for verdict in &why.rules {
            fact(out, "Rule", &describe(verdict));
            explain(verdict).for_each(|line| fact(out, "", &line));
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

fn short(text: &Option<String>) -> Option<String> {
    text.as_deref().map(|text| excerpt(text, LONGEST_TEXT))
}

fn print_item(view: &ItemView, out: &mut Output) {
    let (item, content) = (&view.item, &view.item.content);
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
    let state = job_state(job.state, job.hold);
    match job.role {
        JobRole::Step => fact(out, "Step", &format!("{} through {}: {state}", job.id, job.destination)),
        _ => fact(out, "Job", &format!("{} to {}: {state}", job.id, job.destination)),
    }
    let branch = job.branch.map(|number| format!(", branch {number}")).unwrap_or_default();
    let files: Vec<_> = job.files.iter().map(describe_file).collect();
    let facts = [
        ("Rule", job.rule.as_ref().map(|rule| format!("{rule}{branch}"))),
        ("Recipient", job.recipient.clone()),
        ("Agent", job.agent.clone()),
        ("Digest", job.digest.clone()),
        ("Title", short(&job.title)),
        ("Text", short(&job.text)),
        ("HTML", short(&job.html)),
        ("Files", Some(files.join(", "))),
        ("Held since", job.held_since.map(local)),
        ("Approved", job.approved.map(local)),
    ];
    known_facts(out, facts);
    for attempt in history {
        fact(
            out,
            "Attempt",
            &format!("{}  {}: {}", local(attempt.at), label(attempt.outcome), attempt.reply),
        );
    }
    let unsaid = job.error.as_ref().filter(|&error| history.last().is_none_or(|last| last.reply != *error));
    let needs_person = matches!(job.hold, Some(JobHold::Approval | JobHold::Limit));
    let how_to_release = needs_person.then(|| "`waybill approve` shows the whole message.".to_owned());
    let facts = [
        ("Answer", short(&job.answer)),
        ("Note", job.note.clone()),
        ("Problem", unsaid.map(|error| sentence(error))),
        ("Remedy", job.remedy.clone().or(how_to_release)),
        (if job.hold.is_some() { "Held until" } else { "Next try" }, job.next_attempt.map(local)),
    ];
    known_facts(out, facts);
}

pub fn describe(verdict: &Verdict) -> String {
    let detail = verdict.detail.as_ref().map(|detail| format!(" ({detail})")).unwrap_or_default();
    let result = match verdict.result {
        VerdictResult::NoBranch => "matched, but no branch holds".to_owned(),
        VerdictResult::Duplicate => "skipped it as a duplicate".to_owned(),
        VerdictResult::Stopped => "was stopped from seeing it".to_owned(),
        result => label(result),
    };
    format!("\"{}\" {result}{detail}", verdict.rule)
}

/// What the verdict knows beyond its detail.
pub fn explain(verdict: &Verdict) -> impl Iterator<Item = String> {
    let part = verdict.failed_part.as_ref().filter(|&part| verdict.detail.as_ref() != Some(part));
    let is_named = |id: &&String| verdict.detail.as_ref().is_some_and(|detail| detail.contains(*id));
    let earlier = verdict.duplicate_of.as_ref().filter(|id| !is_named(id));
    let part = part.map(|part| format!("This part does not hold: {part}"));
    part.into_iter().chain(earlier.map(|id| format!("The earlier item is {id}.")))
}
