//! One function for each command.

mod approve;
mod backup;
mod bulk;
mod check;
mod deliver;
mod lists;
mod manual;
mod mcp;
mod preview;
mod rules;
mod run;
mod setup;
mod status;
mod tail;
mod why;

use serde_json::json;
use waybill_hub::engine::rule_of_agent;
use waybill_hub::engine::view::v2::{ApproveTarget, DismissTarget, ItemQuery, JobQuery, RetryTarget};
use waybill_hub::{Client, Home, Request, RequestError};

pub use setup::absolute;

use crate::args::{Command, SecretCommand};
use crate::message;
use crate::output::Output;

/// `Ok(false)` when the command worked, and found that something is wrong or not delivered.
pub type Outcome = Result<bool, RequestError>;

pub async fn perform(command: Command, out: &mut Output) -> Outcome {
    let home = Home::find()?;
    if matches!(command, Command::Run { .. } | Command::Send { .. } | Command::Import { .. }) {
        home.furnish()?;
    }
    if matches!(
        command,
        Command::Run { .. }
            | Command::Send { .. }
            | Command::Mcp { .. }
            | Command::Tail
            | Command::Approve { .. }
            | Command::Retry { .. }
            | Command::Replay { .. }
            | Command::Allow { replay: true, .. }
    ) {
        waybill_hub::log::init(&home);
    }
    let client = &mut Client::new(home.clone());
    match command {
        Command::Run { once: false } => run::until_stopped(home).await,
        Command::Run { once: true } => run::once(home, out).await,
        Command::Mcp { name } => mcp::serve(home, name).await,
        Command::Tail => tail::tail(home, out).await,
        Command::Check => check::check(&home, out).await,
        Command::Status => status::status(client, out).await,
        Command::Audit => status::audit(client, out).await,

        Command::Items { source, state, review, search, after, limit } => {
            let needs_review = review.then_some(true);
            let query = ItemQuery { source, state, needs_review, search, after, ..ItemQuery::default() };
            lists::items(client, query, limit, out).await
        }
        Command::Jobs { to, rule, agent, state, limit } => {
            let query = JobQuery {
                destination: to,
                rule: rule_or_agent(rule, agent),
                states: state.map(|state| vec![state]),
                ..JobQuery::default()
            };
            lists::jobs(client, query, limit, out).await
        }
        Command::Dead { to, limit } => lists::dead(client, to, limit, out).await,
        Command::Why { item } => why::why(client, item, out).await,
        Command::Preview { rule, limit } => preview::preview(client, rule, limit, out).await,
        Command::Rules => rules::rules(client, out).await,

        Command::Send { to, text, title, files, id, wait } => {
            deliver::send(client, message::outgoing(to, text, title, &files, id)?, wait, out).await
        }
        Command::Approve { rule: Some(name), .. } => {
            approve::release(client, ApproveTarget::Rule { name }, out).await
        }
        Command::Approve { agent: Some(agent), .. } => {
            approve::release(client, ApproveTarget::Rule { name: rule_of_agent(&agent) }, out).await
        }
        Command::Approve { jobs, .. } if jobs.is_empty() => approve::list(client, out).await,
        Command::Approve { jobs, text, .. } => {
            let text = text.map(message::edited_text).transpose()?;
            approve::release(client, ApproveTarget::Jobs { ids: jobs, text }, out).await
        }
        Command::Retry { jobs, to, all } => {
            let named = if all { RetryTarget::All } else { RetryTarget::Jobs { ids: jobs } };
            deliver::retry(client, to.map_or(named, |name| RetryTarget::Destination { name }), out).await
        }
        Command::Replay { source: Some(source), only, .. } => {
            bulk::replay_source(client, &source, only, out).await
        }
        Command::Replay { items, rule, .. } => deliver::replay(client, items, rule, out).await,
        Command::Dismiss { source: Some(source), only, .. } => {
            bulk::dismiss_source(client, &source, only, out).await
        }
        Command::Dismiss { ids, to, rule, agent, refused, .. } if ids.is_empty() => {
            let target = DismissTarget { rule: rule_or_agent(rule, agent), destination: to };
            match refused {
                true => bulk::dismiss_refused(client, target, out).await,
                false => bulk::dismiss_jobs(client, target, out).await,
            }
        }
        Command::Dismiss { ids, .. } => bulk::dismiss_named(client, ids, out).await,
        Command::Arrived { job } => {
            carry_out(client, Request::Arrived { job }, "Recorded that it arrived.", out).await
        }
        Command::Pause => {
            carry_out(client, Request::SetPaused { paused: true }, "Paused. Items are still saved.", out)
                .await
        }
        Command::Resume => carry_out(client, Request::SetPaused { paused: false }, "Resumed.", out).await,
        Command::Recheck => recheck(client, out).await,

        Command::Allow { source, sender, replay } => setup::allow(client, source, sender, replay, out).await,
        Command::Disallow { source, sender } => setup::disallow(client, source, sender, out).await,
        Command::Rename { old, new, kind } => setup::rename(client, kind, old, new, out).await,
        Command::Test { name } => setup::test(client, &name, out).await,
        Command::Secret(SecretCommand::Set { name }) => setup::set_secret(client, name, out).await,
        Command::Secret(SecretCommand::Remove { name }) => setup::remove_secret(client, name, out).await,
        Command::SignIn { name, no_browser } => setup::sign_in(client, &name, !no_browser, out).await,
        Command::Import { file } => setup::import(client, &file, out).await,
        Command::Backup { folder } => backup::backup(client, &folder, out).await,
        Command::SetAside { store } => setup::set_aside(client, store, out).await,

        Command::Completions { shell } => manual::completions(shell, out),
        Command::Man => manual::man(out),
    }
}

/// Requests select an agent's jobs as they do a rule's.
fn rule_or_agent(rule: Option<String>, agent: Option<String>) -> Option<String> {
    rule.or(agent.as_deref().map(rule_of_agent))
}

/// A request with no reply but that it was carried out.
async fn carry_out(client: &mut Client, request: Request, done: &str, out: &mut Output) -> Outcome {
    client.request::<()>(request).await?;
    out.show(&json!({ "done": true }), |out| out.line(done));
    Ok(true)
}

async fn recheck(client: &mut Client, out: &mut Output) -> Outcome {
    client.request::<()>(Request::Recheck).await?;
    let said = match client.owns_home() {
        true => "Waybill is not running. It tries again when you start it, or with `waybill run --once`.",
        false => "Trying again.",
    };
    out.show(&json!({ "done": true }), |out| out.line(said));
    Ok(true)
}

/// Catches SIGTERM and Ctrl-C, so that sends in flight can finish.
fn stop_requested() -> Result<impl Future<Output = ()>, RequestError> {
    waybill_hub::stop_requested()
        .map_err(|error| RequestError::failed(format!("signals cannot be caught: {error}")))
}
