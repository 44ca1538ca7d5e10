//! Carries out an agent's calls, each as requests to the hub in that agent's name.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use rmcp::model::{CallToolResult, ContentBlock};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use waybill_hub::connectors::Interval;
use waybill_hub::engine::view::agent::{AgentItems, AgentMessage, AgentStatus};
use waybill_hub::engine::view::v2::Sent;
use waybill_hub::v2::{AgentCall, Request};
use waybill_hub::{Client, RequestError};

use super::tools::ToolName;
use super::verdict::{self, Ending};
use crate::commands::deliver::{self, SendReport};
use crate::report::{Report, Subject};
use crate::text::sentence;

const USUAL_WAIT: Duration = Duration::from_secs(30);
/// Clients commonly give a call up after a minute, and the model would then not learn that it was queued.
const LONGEST_WAIT: Duration = Duration::from_secs(50);
/// Long enough for a saved message to get its job, so that even a call that does not wait learns of a hold.
const SHORTEST_WAIT: Duration = Duration::from_millis(500);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SendArguments {
    to: String,
    text: String,
    title: Option<String>,
    id: Option<String>,
    wait: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DeliveryArguments {
    job: String,
}

pub struct Caller {
    pub client: Client,
    pub agent: String,
}

impl Caller {
    /// A failure is a result too, since that is what a client shows to the model.
    pub async fn call(&mut self, tool: ToolName, arguments: Value) -> CallToolResult {
        let (result, consequence) = match tool {
            ToolName::Send => (self.send(arguments).await, "Nothing was sent: "),
            ToolName::Delivery => (self.delivery(arguments).await, ""),
            ToolName::Items => (self.items(arguments).await, ""),
            ToolName::Status => (self.status().await.map(|status| answer(None, &status)), ""),
        };
        result.unwrap_or_else(|error| {
            CallToolResult::error(vec![ContentBlock::text(format!("{consequence}{}", explain(&error)))])
        })
    }

    pub async fn status(&mut self) -> Result<AgentStatus, RequestError> {
        self.ask(AgentCall::Status).await
    }

    /// An error means that nothing was saved.
    async fn send(&mut self, arguments: Value) -> Result<CallToolResult, RequestError> {
        let SendArguments { to, text, title, id, wait } = parse(arguments)?;
        let wait = wait.map_or(Ok(USUAL_WAIT), duration)?.clamp(SHORTEST_WAIT, LONGEST_WAIT);
        // With an id, the request can be repeated if the hub stops before it has answered.
        let (has_own_id, id) = (id.is_some(), id.unwrap_or_else(random_id));
        let sent: Sent = match self.ask(AgentCall::Send(AgentMessage { to, text, title, id })).await {
            Err(error) if self.client.may_have_acted() => return Ok(unconfirmed(&error)),
            sent => sent?,
        };
        let report = match self.watch(&sent.job, wait).await {
            Ok(report) => report,
            Err(error) => Report::of_unread(&sent, explain(&error)),
        };
        let mut result = self.describe(&report, &sent.job, sent.repeated && has_own_id);
        result.is_error = Some(Ending::of(&report) == Ending::Unsent);
        Ok(result)
    }

    async fn delivery(&mut self, arguments: Value) -> Result<CallToolResult, RequestError> {
        let DeliveryArguments { job } = parse(arguments)?;
        let report = self.watch(&job, Duration::ZERO).await?;
        Ok(self.describe(&report, &job, false))
    }

    async fn items(&mut self, arguments: Value) -> Result<CallToolResult, RequestError> {
        let items: AgentItems = self.ask(AgentCall::Items(parse(arguments)?)).await?;
        Ok(answer(None, &items))
    }

    fn describe(&self, report: &Report, job: &str, repeated: bool) -> CallToolResult {
        let words = verdict::words(report, job, repeated, self.client.owns_home());
        answer(Some(words), &SendReport { report, repeated })
    }

    async fn watch(&mut self, id: &str, wait: Duration) -> Result<Report, RequestError> {
        deliver::watch(&mut self.client, &Subject::of_agent(id, &self.agent), wait).await
    }

    async fn ask<T: DeserializeOwned>(&mut self, call: AgentCall) -> Result<T, RequestError> {
        self.client.ask(Request::Agent { name: self.agent.clone(), call }).await
    }
}

/// The JSON is given as text too, since some clients show a model nothing else.
fn answer(words: Option<String>, value: &impl Serialize) -> CallToolResult {
    let value = json!(value);
    let texts = words.into_iter().chain([value.to_string()]);
    let mut result = CallToolResult::success(texts.map(ContentBlock::text).collect());
    result.structured_content = Some(value);
    result
}

fn unconfirmed(error: &RequestError) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(format!(
        "Waybill stopped before it answered, so the message may have been saved. Do not send it again, unless \
         with the same `id`. {}",
        explain(error)
    ))])
}

fn explain(error: &RequestError) -> String {
    let parts = [Some(sentence(&error.message)), error.remedy.clone()];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn parse<T: DeserializeOwned>(arguments: Value) -> Result<T, RequestError> {
    serde_json::from_value(arguments)
        .map_err(|error| RequestError::invalid(format!("the arguments are wrong: {error}")))
}

fn duration(wait: Value) -> Result<Duration, RequestError> {
    let from_seconds = |seconds: f64| Duration::try_from_secs_f64(seconds).ok();
    let parsed = match wait {
        Value::String(text) => match text.parse() {
            Ok(seconds) => from_seconds(seconds),
            Err(_) => Interval::try_from(text).ok().map(|interval| interval.0),
        },
        other => other.as_f64().and_then(from_seconds),
    };
    parsed.ok_or_else(|| RequestError::invalid("`wait` must be seconds, or a duration such as \"10s\""))
}

fn random_id() -> String {
    let random = || RandomState::new().hash_one(());
    format!("{:016x}{:016x}", random(), random())
}
