mod markup;
mod refusal;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use reqwest::header::{AUTHORIZATION, USER_AGENT};
use reqwest::multipart::Form;
use reqwest::{Method, RequestBuilder};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, Message, OnDoubt, Outcome, Receipt,
};

use super::pace::Pace;
use super::parts;
use super::route::{self, Id, Route};
use super::split::{characters, split};
use crate::http::{self, Address, Caller, Failure, Placement, Reply};
use crate::{Context, Secret, SettingError, Settings, outgoing};

const LONGEST_MESSAGE: usize = 2000;
/// The limit of a server with the most boosts. Below it, only Discord knows whether it takes a file.
const LARGEST_FILE: u64 = 100 << 20;
/// Stands on both sides of a title.
const BOLD: &str = "**";

/// Discord blocks clients that do not name themselves in this form.
const AGENT: &str = concat!("DiscordBot (waybill, ", env!("CARGO_PKG_VERSION"), ")");

/// Posts to a Discord channel, as a bot or through a webhook.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Discord")]
pub struct DiscordSettings {
    /// From the channel's settings, under Integrations. Needs no token or channel.
    #[schemars(title = "Webhook address")]
    webhook_url: Option<Secret>,
    /// To post as a bot instead: from the Bot page of the Developer Portal.
    #[schemars(title = "Bot token")]
    token: Option<Secret>,
    /// For a bot. With Developer Mode on, right-click the channel and choose Copy Channel ID.
    #[schemars(title = "Channel id")]
    channel: Option<Id>,
    /// Lets Discord format the text, and with it any Markdown in an item. Nobody is pinged either way.
    #[serde(default)]
    #[schemars(title = "Allow Markdown", extend("x-advanced" = true))]
    markdown: bool,
    /// Replaces https://discord.com/api/v10.
    #[schemars(title = "API address", extend("x-advanced" = true))]
    api_url: Option<Address>,
}

impl Settings for DiscordSettings {
    type Connector = dyn Destination;
    const TYPE: &'static str = "discord";

    fn build(self, context: &Context) -> Result<Arc<dyn Destination>, SettingError> {
        if self.channel.as_ref().is_some_and(|Id(channel)| channel.starts_with('#')) {
            return Err(SettingError::new("channel", "Discord needs the channel's numeric id, not its name"));
        }
        Ok(Arc::new(Discord {
            caller: Caller::new(context),
            api: route::api_url(self.api_url, "https://discord.com/api/v10")?,
            route: Route::new(self.token, self.channel, self.webhook_url)?,
            markdown: self.markdown,
            pace: Pace::unlimited(),
        }))
    }
}

struct Discord {
    caller: Caller,
    api: Url,
    route: Route,
    markdown: bool,
    pace: Pace,
}

impl Discord {
    fn content(&self, text: &str) -> String {
        if self.markdown { text.to_owned() } else { markup::escape(text) }
    }

    fn split_within(&self, text: &str, limit: usize) -> Vec<String> {
        split(text, limit, |part| characters(&self.content(part)))
    }

    async fn post(&self, delivery: &Delivery, message: &Message) -> Result<Receipt, Failure> {
        parts::check_sizes(message, "Discord", LARGEST_FILE)?;
        let mut content = self.content(&delivery.text);
        if parts::starts_with_title(delivery, message) {
            let (title, rest) = content.split_at(content.find('\n').unwrap_or(content.len()));
            content = format!("{BOLD}{title}{BOLD}{rest}");
        }
        let mut body = json!({ "content": content, "allowed_mentions": { "parse": [] } });
        let request = match &self.route {
            Route::Bot { token, channel } => {
                body["nonce"] = nonce(delivery).into();
                body["enforce_nonce"] = true.into();
                self.as_bot(token, Method::POST, &["channels", channel, "messages"]).await?
            }
            Route::Webhook(url) => {
                self.caller.request(Method::POST, waiting(self.caller.reveal_url(url).await?))?
            }
        };
        let (id, _) = match parts::file(delivery, message) {
            None => self.call(request.json(&body)).await?,
            Some(file) => {
                body["attachments"] = json!([{ "id": 0, "filename": outgoing::name(file) }]);
                let form = Placement::Field(Form::new().text("payload_json", body.to_string()), "files[0]");
                let reply = http::upload(request.header(USER_AGENT, AGENT), file, form).await?;
                self.read(&reply).ok_or_else(|| refusal::sort_upload(&reply, &self.route))?
            }
        };
        Ok(Receipt::new(format!("Discord message {id}")))
    }

    async fn as_bot(&self, token: &Secret, method: Method, path: &[&str]) -> Result<RequestBuilder, Fault> {
        let token = self.caller.reveal(token).await?;
        let request = self.caller.request(method, http::join(&self.api, path))?;
        Ok(request.header(AUTHORIZATION, format!("Bot {}", token.trim_start_matches("Bot "))))
    }

    async fn call(&self, request: RequestBuilder) -> Result<(String, Value), Failure> {
        let reply = http::exchange(request.header(USER_AGENT, AGENT), http::REPLY_LIMIT).await?;
        self.read(&reply).ok_or_else(|| refusal::sort(&reply, &self.route))
    }

    /// Notes the rate limit, and gives the id of the object that Discord answers with, and the object.
    fn read(&self, reply: &Reply) -> Option<(String, Value)> {
        if reply.header("x-ratelimit-remaining") == Some("0") {
            let reset = reply.header("x-ratelimit-reset-after").and_then(|text| text.parse().ok());
            self.pace.hold(reset.and_then(http::seconds).unwrap_or_default());
        }
        let object = reply.json();
        let id = object["id"].as_str().filter(|id| reply.status.is_success() && !id.is_empty())?;
        Some((id.to_owned(), object))
    }

    async fn check_route(&self) -> Result<Checked, Fault> {
        match &self.route {
            Route::Bot { token, channel } => {
                let bot = self.as_bot(token, Method::GET, &["users", "@me"]).await?;
                let bot = self.name_of(bot, "username").await?;
                let channel = self.as_bot(token, Method::GET, &["channels", channel]).await?;
                let channel = self.name_of(channel, "name").await?;
                Ok(Checked::new(
                    format!("The token is valid, and the bot {bot} can see the channel {channel}."),
                    "Only a message shows whether it has the Send Messages permission there.",
                ))
            }
            Route::Webhook(url) => {
                let request = self.caller.request(Method::GET, self.caller.reveal_url(url).await?)?;
                Ok(Checked::new(
                    format!(
                        "The webhook {} exists, and its address is right.",
                        self.name_of(request, "name").await?
                    ),
                    "Discord may still refuse a message, as in a forum channel or by AutoMod.",
                ))
            }
        }
    }

    async fn name_of(&self, request: RequestBuilder, field: &str) -> Result<String, Fault> {
        let (id, object) = self.call(request).await?;
        Ok(object[field].as_str().map_or(id, str::to_owned))
    }
}

/// Discord takes at most 25 characters, too few for the job's id and the part's number.
fn nonce(delivery: &Delivery) -> String {
    URL_SAFE_NO_PAD.encode(&Sha256::digest(format!("{}.{}", delivery.id, delivery.part))[..18])
}

/// Without `wait=true`, a webhook reports success even when it saves nothing.
fn waiting(url: Url) -> Url {
    let others = url.query_pairs().filter(|(key, _)| key != "wait");
    let mut waiting = url.clone();
    waiting.query_pairs_mut().clear().extend_pairs(others).append_pair("wait", "true");
    waiting
}

#[async_trait]
impl Access for Discord {
    async fn check(&self) -> Result<Checked, Fault> {
        self.caller.read(|| self.check_route()).await
    }
}

#[async_trait]
impl Destination for Discord {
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
        self.split_within(text, LONGEST_MESSAGE)
    }

    fn split_message(&self, message: &Message) -> Vec<String> {
        let marks = outgoing::title(message).map_or(0, |_| 2 * BOLD.len());
        let texts = self.split_within(&parts::titled_text(message), LONGEST_MESSAGE - marks);
        parts::with_files(texts, message, |_| true)
    }

    fn puts_title_in_text(&self) -> bool {
        true
    }

    fn carries_files(&self) -> bool {
        true
    }

    fn rest(&self) -> Duration {
        self.pace.wait()
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        self.send_message(delivery, &Message::default()).await
    }

    async fn send_message(&self, delivery: &Delivery, message: &Message) -> Outcome {
        self.caller.deliver(|| self.post(delivery, message)).await
    }
}
