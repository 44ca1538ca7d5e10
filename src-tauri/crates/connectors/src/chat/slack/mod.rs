mod refusal;
mod upload;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use reqwest::{Method, RequestBuilder};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use url::Url;
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, Message, OnDoubt, Outcome, Receipt,
};

use super::pace::Pace;
use super::parts;
use super::route::{self, Id, Route};
use super::split::{characters, split};
use crate::http::{self, Address, Caller, Failure};
use crate::{Context, Secret, SettingError, Settings};

/// Slack cuts off what is longer, and says nothing.
const LONGEST_MESSAGE: usize = 40_000;
const LARGEST_FILE: u64 = 1 << 30;

/// Posts to a Slack channel, as an app or through an incoming webhook.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Slack")]
pub struct SlackSettings {
    /// From the app's Incoming Webhooks page. Needs no token or channel.
    #[schemars(title = "Webhook address")]
    webhook_url: Option<Secret>,
    /// To post as an app instead: its bot token (xoxb-…), with the chat:write scope, and files:write for files.
    #[schemars(title = "Bot token")]
    token: Option<Secret>,
    /// For an app: the channel's id or #name. Invite the app to it.
    #[schemars(title = "Channel")]
    channel: Option<Id>,
    /// Lets Slack format *bold* and the like, also in an item. Nobody is pinged either way.
    #[serde(default)]
    #[schemars(title = "Allow formatting", extend("x-advanced" = true))]
    markdown: bool,
    /// Replaces https://slack.com/api.
    #[schemars(title = "API address", extend("x-advanced" = true))]
    api_url: Option<Address>,
}

impl Settings for SlackSettings {
    type Connector = dyn Destination;
    const TYPE: &'static str = "slack";

    fn build(self, context: &Context) -> Result<Arc<dyn Destination>, SettingError> {
        Ok(Arc::new(Slack {
            caller: Caller::new(context),
            api: route::api_url(self.api_url, "https://slack.com/api")?,
            route: Route::new(self.token, self.channel, self.webhook_url)?,
            markdown: self.markdown,
            // One a second in a channel, with short bursts.
            pace: Pace::new(20, Duration::from_secs(1)),
            posted_to: Mutex::default(),
        }))
    }
}

struct Slack {
    caller: Caller,
    api: Url,
    route: Route,
    markdown: bool,
    pace: Pace,
    /// The channel's id, as Slack's answer to the last post gave it.
    posted_to: Mutex<Option<String>>,
}

impl Slack {
    async fn send_part(&self, delivery: &Delivery, message: &Message) -> Result<Receipt, Failure> {
        let Route::Bot { token, channel } = &self.route else { return self.post(&delivery.text).await };
        parts::check_sizes(message, "Slack", LARGEST_FILE)?;
        parts::check_not_empty(message, "Slack")?;
        match parts::file(delivery, message) {
            Some(file) => self.upload(token, channel, file).await,
            None => self.post(&delivery.text).await,
        }
    }

    async fn post(&self, text: &str) -> Result<Receipt, Failure> {
        let mut body = json!({ "text": escape(text), "mrkdwn": self.markdown });
        let request = match &self.route {
            Route::Bot { token, channel } => {
                body["channel"] = channel.as_str().into();
                self.method(token, "chat.postMessage").await?
            }
            Route::Webhook(url) => self.caller.request(Method::POST, self.caller.reveal_url(url).await?)?,
        };
        self.pace.spend();
        let reply = http::exchange(request.json(&body), http::REPLY_LIMIT).await?;
        let answer = reply.json();
        let proof = match self.route {
            _ if !reply.status.is_success() => None,
            Route::Bot { .. } if answer["ok"] != true => None,
            Route::Bot { .. } => answer["ts"].as_str().map(|ts| format!("Slack message {ts}")),
            Route::Webhook(_) => (reply.text().trim() == "ok").then(|| "Slack answered ok".to_owned()),
        };
        if let Some(id) = answer["channel"].as_str().filter(|_| proof.is_some()) {
            *self.posted_to.lock() = Some(id.to_owned());
        }
        proof.map(Receipt::new).ok_or_else(|| refusal::sort(&reply, &self.route))
    }

    async fn method(&self, token: &Secret, name: &str) -> Result<RequestBuilder, Fault> {
        let request = self.caller.request(Method::POST, http::join(&self.api, &[name]))?;
        Ok(request.bearer_auth(self.caller.reveal(token).await?))
    }
}

/// These three are all that make a link or a mention, such as `<!channel>`.
fn escape(text: &str) -> String {
    html_escape::encode_text(text).into_owned()
}

#[async_trait]
impl Access for Slack {
    async fn check(&self) -> Result<Checked, Fault> {
        let token = match &self.route {
            Route::Bot { token, .. } => token,
            Route::Webhook(url) => {
                return self.caller.check_connection(&self.caller.reveal_url(url).await?).await;
            }
        };
        let reply = http::fetch(self.method(token, "auth.test").await?, http::REPLY_LIMIT).await?;
        let answer = reply.json();
        if answer["ok"] != true {
            return Err(refusal::sort(&reply, &self.route).into());
        }
        if let Some(scopes) = reply.header("x-oauth-scopes").filter(|scopes| !scopes.contains("chat:write")) {
            let fault = Fault::setup(refusal::NO_SCOPE, refusal::ADD_SCOPE);
            return Err(fault.with_detail(format!("it has {scopes}")));
        }
        Ok(Checked::new(
            format!("The token is valid in {}.", answer["team"].as_str().unwrap_or("its workspace")),
            "Only a message shows whether the channel exists and the app is in it.",
        ))
    }
}

#[async_trait]
impl Destination for Slack {
    fn profile(&self) -> DestinationProfile {
        self.caller.profile(OnDoubt::Ask)
    }

    fn host(&self) -> Option<String> {
        self.caller.last_host()
    }

    fn needs_text(&self) -> bool {
        true
    }

    fn split(&self, text: &str) -> Vec<String> {
        split(text, LONGEST_MESSAGE, |part| characters(&escape(part)))
    }

    /// Slack would always format a file's comment, so the text is a post of its own.
    fn split_message(&self, message: &Message) -> Vec<String> {
        parts::with_files(self.split(&parts::titled_text(message)), message, |_| false)
    }

    fn puts_title_in_text(&self) -> bool {
        true
    }

    /// An incoming webhook takes only text.
    fn carries_files(&self) -> bool {
        matches!(self.route, Route::Bot { .. })
    }

    fn rest(&self) -> Duration {
        self.pace.wait()
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        self.send_message(delivery, &Message::default()).await
    }

    async fn send_message(&self, delivery: &Delivery, message: &Message) -> Outcome {
        self.caller.deliver(|| self.send_part(delivery, message)).await
    }
}
