//! `preview`: what the rules would do with recent items.

use waybill_hub::engine::view::v2::{JobRole, Preview, PreviewMessage};
use waybill_hub::{Client, Request};

use super::Outcome;
use super::why::{describe, explain};
use crate::message;
use crate::output::Output;
use crate::text::{counted, headline, hold_reason, sentence, target};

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
            "There is nothing to preview: no rule's source has a saved item yet."
        } else {
            "Nothing was sent."
        });
    });
    Ok(true)
}

fn print_preview(preview: &Preview, out: &mut Output) {
    let barred = if preview.allowed { "" } else { ", but the sender is not allowed" };
    out.line(format!("  {}{barred}", describe(&preview.verdict)));
    explain(&preview.verdict).for_each(|line| out.line(format!("    {line}")));
    for message in &preview.messages {
        let count = message.parts.len();
        if count <= 1 {
            out.line(format!("    {}", heading(message)));
        }
        message.not_sent.iter().for_each(|why| out.line(format!("      {}", sentence(why))));
        for (index, part) in message.parts.iter().enumerate() {
            if count > 1 {
                out.line(format!("    {}, part {} of {count}", heading(message), index + 1));
            }
            if index == 0 {
                message::print_extras(
                    "    ",
                    message.title.as_deref(),
                    message.html.as_deref(),
                    &message.files,
                    out,
                );
            }
            out.block("    | ", part);
        }
    }
}

fn heading(message: &PreviewMessage) -> String {
    let first = match message.role {
        JobRole::Message => format!("to {}", target(&message.destination, message.recipient.as_deref())),
        JobRole::Step => format!("step {}", message.destination),
        JobRole::DigestEntry => format!("gathered for {}", message.destination),
    };
    let clauses = [
        Some(first),
        (!message.gathers.is_empty())
            .then(|| format!("as a digest of {}", counted(message.gathers.len(), "item"))),
        message.branch.map(|number| format!("branch {number}")),
        message.only_if.as_ref().map(|condition| format!("only if {condition}")),
        message.hold.map(|hold| hold_reason(hold).to_owned()),
    ];
    clauses.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
