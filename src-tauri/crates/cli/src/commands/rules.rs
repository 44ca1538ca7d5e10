//! `rules`.

use waybill_hub::engine::view::v2::RuleSummary;
use waybill_hub::{Client, v2};

use super::Outcome;
use crate::output::Output;
use crate::text::{label, local};

pub async fn rules(client: &mut Client, out: &mut Output) -> Outcome {
    let rules: Vec<RuleSummary> = client.ask(v2::Request::Rules).await?;
    out.show(&rules, |out| {
        if rules.is_empty() {
            return out.line("No rules.");
        }
        let heading = ["NAME", "STATE", "MATCHED", "LAST MATCH", "JOBS"].map(String::from).to_vec();
        out.table(
            &mut Vec::new(),
            &std::iter::once(heading).chain(rules.iter().map(row)).collect::<Vec<_>>(),
        );
    });
    Ok(true)
}

fn row(rule: &RuleSummary) -> Vec<String> {
    let jobs = rule.jobs.iter().filter(|(_, count)| **count > 0);
    let jobs: Vec<_> = jobs.map(|(state, count)| format!("{count} {}", label(state))).collect();
    vec![
        rule.name.clone(),
        if rule.enabled { "enabled" } else { "disabled" }.to_owned(),
        rule.matched.to_string(),
        rule.last_match.map_or_else(|| "never".to_owned(), local),
        jobs.join(", "),
    ]
}
