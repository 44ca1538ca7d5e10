//! `status` and `audit`.

use waybill_hub::engine::view::v2::{Audit, Component, ComponentKind, JobView, Level, Status};
use waybill_hub::{Client, Request};

use super::Outcome;
use crate::output::Output;
use crate::suggest;
use crate::text::{label, local, sentence};

pub async fn status(client: &mut Client, out: &mut Output) -> Outcome {
    let status: Status = client.request(Request::Status).await?;
    let refusals = suggest::refusals(client, &status).await;
    out.show(&status, |out| {
        out.line(&status.summary);
        print_problems(&status, &refusals, out);
        print_put_aside(&status, out);
        out.line("");
        let heading = ["NAME", "KIND", "STATE", "UNFINISHED", "LAST SUCCESS"].map(String::from).to_vec();
        let rows = status.components.iter().map(|component| row(component, status.running));
        out.table(&mut Vec::new(), &std::iter::once(heading).chain(rows).collect::<Vec<_>>());
        if !status.notices.is_empty() {
            out.line("");
        }
        for notice in status.notices.iter().take(5) {
            let source = notice.source.as_ref().map(|source| format!("{source}: ")).unwrap_or_default();
            out.line(format!("{}  {source}{}", local(notice.at), notice.text));
        }
    });
    Ok(status.running && status.level == Level::Fine)
}

fn print_put_aside(status: &Status, out: &mut Output) {
    let mut gap = Some("");
    for component in &status.components {
        for reason in component.reasons.iter().filter(|reason| reason.consequence.starts_with("put aside")) {
            gap.take().into_iter().for_each(|gap| out.line(gap));
            let (name, since) = (&component.name, local(reason.since));
            out.line(format!("{name} is put aside since {since}: {}", sentence(&reason.cause)));
        }
    }
}

fn row(component: &Component, running: bool) -> Vec<String> {
    let kind = match &component.type_name {
        Some(type_name) => format!("{type_name} {}", label(component.kind)),
        None => label(component.kind),
    };
    let state = match label(component.state) {
        state if state == "running" && !running => "stopped".to_owned(),
        state => state,
    };
    let unfinished = (component.kind != ComponentKind::System).then(|| component.unfinished.to_string());
    let last = component.progress.clone().or(component.last_success.map(local));
    vec![component.name.clone(), kind, state, unfinished.unwrap_or_default(), last.unwrap_or_default()]
}

pub fn print_problems(status: &Status, refusals: &[JobView], out: &mut Output) {
    for problem in &status.problems {
        let names: Vec<_> = problem.affects.iter().map(|component| component.name.as_str()).collect();
        let safe = problem.safe.as_deref().unwrap_or_default();
        out.line("");
        out.line(format!("{} {}", if problem.needs_human { "!" } else { "-" }, sentence(&problem.cause)));
        out.line(format!("  {} {safe}", sentence(&problem.consequence)));
        out.line(format!("  {}", problem.remedy));
        let facts = [
            ("Details", problem.detail.clone()),
            ("Affects", Some(names.join(", ")).filter(|names| !names.is_empty())),
            ("Since", Some(local(problem.since))),
        ];
        let facts = facts.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let labels = std::iter::once("Command").chain(std::iter::repeat("Or"));
        let commands = labels.zip(suggest::for_problem(problem, status, refusals));
        let next_step = suggest::next_step(problem).map(|step| ("Then", step));
        for (name, value) in facts.chain(commands).chain(next_step) {
            out.line(format!("    {name:9}{value}"));
        }
    }
}

pub async fn audit(client: &mut Client, out: &mut Output) -> Outcome {
    let audit: Audit = client.request(Request::Audit).await?;
    out.show(&audit, |out| {
        let mut counts = vec![
            ("items".to_owned(), audit.items),
            ("  baseline".to_owned(), audit.baseline),
            ("  held".to_owned(), audit.held),
            ("  dropped".to_owned(), audit.dropped),
            ("  unmatched".to_owned(), audit.unmatched),
            ("  queued".to_owned(), audit.queued),
            ("  unaccounted".to_owned(), audit.unaccounted),
            ("jobs".to_owned(), audit.jobs.as_ref().map(|jobs| jobs.values().sum())),
        ];
        let jobs = audit.jobs.iter().flatten().filter(|(_, count)| **count > 0);
        counts.extend(jobs.map(|(state, count)| (format!("  {}", label(state)), Some(*count))));
        for (name, count) in counts {
            out.line(format!(
                "{name:14}{:>9}",
                count.map_or("unknown".to_owned(), |count| count.to_string())
            ));
        }
        for error in &audit.errors {
            out.line(error);
        }
        if audit.unaccounted.is_some_and(|count| count > 0) {
            out.line("`waybill items --state unaccounted` lists those to replay or dismiss.");
        }
    });
    Ok(audit.unaccounted == Some(0) && audit.errors.is_empty())
}
