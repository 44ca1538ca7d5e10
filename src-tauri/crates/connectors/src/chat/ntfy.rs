use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, RequestBuilder};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, FaultKind, Message, MessageFile,
    OnDoubt, Outcome, Receipt, Scope,
};

use super::pace::Pace;
use super::parts;
use super::split::split;
use crate::desktop::shorten;
use crate::http::{self, Caller, Failure, Placement, Reply};
use crate::{Context, Secret, SettingError, Settings, outgoing};

const SERVICE: &str = "The ntfy server";

/// In bytes. One more, and the text becomes an attachment.
const LONGEST_MESSAGE: usize = 4095;
/// In bytes. Beside a file the text is a header, and proxies take only short ones.
const LONGEST_CAPTION: usize = 1024;
/// In characters, which keeps it under 1 kB.
const LONGEST_TITLE: usize = 250;

/// Pushes each message to an ntfy topic.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "ntfy")]
pub struct NtfySettings {
    /// Such as https://ntfy.sh/your-topic. It is treated as a secret: anybody who knows an open topic can read it.
    #[schemars(title = "Topic address")]
    url: Secret,
    /// For a protected topic (tk_…).
    #[schemars(title = "Access token")]
    token: Option<Secret>,
    /// From 1 (silent) to 5 (urgent).
    #[schemars(title = "Priority", range(min = 1, max = 5), extend("x-advanced" = true))]
    priority: Option<u16>,
}

impl Settings for NtfySettings {
    type Connector = dyn Destination;
    const TYPE: &'static str = "ntfy";

    fn build(self, context: &Context) -> Result<Arc<dyn Destination>, SettingError> {
        if http::check_secret_url("url", &self.url)?.is_some_and(|url| url.path() == "/") {
            return Err(SettingError::new("url", "the address must end with the topic"));
        }
        if self.priority.is_some_and(|priority| !(1..=5).contains(&priority)) {
            return Err(SettingError::new("priority", "the priority must be from 1 to 5"));
        }
        let pace = Pace::new(60, Duration::from_secs(5));
        Ok(Arc::new(Ntfy { caller: Caller::new(context), settings: self, pace }))
    }
}

struct Ntfy {
    caller: Caller,
    settings: NtfySettings,
    pace: Pace,
}

impl Ntfy {
    async fn publish(&self, delivery: &Delivery, message: &Message) -> Result<Receipt, Failure> {
        let url = http::join(&self.caller.reveal_url(&self.settings.url).await?, &[]);
        // Other servers set their own limits, and do not ban those who run into them.
        let limited = url.host_str() == Some("ntfy.sh");
        let mut request = self.request(Method::POST, url).await?;
        if let Some(title) = outgoing::title(message) {
            request = request.header("x-title", header_text(&shorten(&title, LONGEST_TITLE)));
        }
        if let Some(priority) = self.settings.priority {
            request = request.header("x-priority", priority);
        }
        if limited {
            self.pace.spend();
        }
        if let Some(file) = parts::file(delivery, message) {
            return self.attach(request, &delivery.text, file).await;
        }
        let request = request.header(CONTENT_TYPE, "text/plain; charset=utf-8").body(delivery.text.clone());
        receipt(&http::exchange(request, http::REPLY_LIMIT).await?)
    }

    async fn attach(
        &self,
        request: RequestBuilder,
        text: &str,
        file: &MessageFile,
    ) -> Result<Receipt, Failure> {
        let mut request = request.header("x-filename", header_text(&outgoing::name(file)));
        if !text.is_empty() {
            request = request.header("x-message", header_text(text));
        }
        let failure =
            match http::upload(request, file, Placement::Body).await {
                Ok(reply) if reply.json()["code"] == 40014 => return Err(reply.refuses_message(
                    "The ntfy server takes no files",
                    "Set the server's base-url and attachment-cache-dir and retry, or dismiss the message.",
                )),
                Ok(reply) if reply.status == 413 => reply.refuses_message(
                    "A file is past the ntfy server's limit, which is 15 MB unless it sets another",
                    "Raise the server's attachment limits and retry, or dismiss the message.",
                ),
                Ok(reply) => return receipt(&reply),
                // The server hangs up on a file that it will not take, and its reply may be lost with that.
                Err(failure @ Failure::Later(_)) => failure,
                Err(failure) => return Err(failure),
            };
        Err(match self.file_limit().await {
            Some(limit) if file.size > limit => {
                let limit = format!("the ntfy server's limit of {}", outgoing::size_in_words(limit));
                Failure::Refused(Scope::Message, outgoing::too_large(file, &limit))
            }
            _ => failure,
        })
    }

    /// Only explains a failure, so its own failure is `None`.
    async fn file_limit(&self) -> Option<u64> {
        let mut server = self.caller.reveal_url(&self.settings.url).await.ok()?;
        server.path_segments_mut().ok()?.pop_if_empty().pop();
        let request = self.request(Method::GET, http::join(&server, &["v1", "account"])).await.ok()?;
        http::fetch(request, http::REPLY_LIMIT).await.ok()?.json()["limits"]["attachment_file_size"].as_u64()
    }

    async fn check_topic(&self) -> Result<Checked, Fault> {
        let url = http::join(&self.caller.reveal_url(&self.settings.url).await?, &["auth"]);
        let reply = http::fetch(self.request(Method::GET, url).await?, http::REPLY_LIMIT).await?;
        match reply.status.as_u16() {
            200 if reply.json()["success"] == true => Ok(Checked::new(
                "The server answers, and allows reading the topic.",
                "ntfy has no test of write access, and accepts a topic to which nobody subscribes.",
            )),
            403 => Err(reply.explain(Fault::setup(
                "The ntfy server forbids reading the topic",
                "Store the token of a user with access to it. With write-only access, sending works anyway.",
            ))),
            _ => Err(sort(&reply).into()),
        }
    }

    async fn request(&self, method: Method, url: Url) -> Result<RequestBuilder, Fault> {
        self.caller.authorize(self.caller.request(method, url)?, self.settings.token.as_ref()).await
    }
}

/// A header holds only plain ASCII, so ntfy reads any other text in the encoding of RFC 2047.
fn header_text(text: &str) -> String {
    match text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && !text.contains("=?") {
        true => text.to_owned(),
        false => format!("=?UTF-8?B?{}?=", BASE64_STANDARD.encode(text)),
    }
}

fn receipt(reply: &Reply) -> Result<Receipt, Failure> {
    match reply.json()["id"].as_str() {
        Some(id) if reply.status.is_success() => Ok(Receipt::new(format!("ntfy message {id}"))),
        _ => Err(sort(reply)),
    }
}

fn sort(reply: &Reply) -> Failure {
    match (reply.status.as_u16(), reply.json()["code"].as_u64().unwrap_or_default()) {
        (401, _) => reply.rejects_token("The ntfy server rejected the token", "Store a valid token, then retry."),
        (403, _) => reply.refuses_all(
            "The ntfy server forbids publishing to the topic",
            "Store the token of a user with write access to the topic, then retry.",
        ),
        // 40024 is the answer when the address names no topic.
        (404, _) | (_, 40009 | 40010 | 40024) => reply.refuses_all(
            "The ntfy server does not accept the topic's name",
            "End the address with a topic of up to 64 letters, digits, - and _ that is not reserved, then retry.",
        ),
        (_, 40014) => reply.refuses_message(
            "The message is longer than this ntfy server takes",
            "Set the server's message-size-limit to at least 4k and retry, or dismiss the message.",
        ),
        (_, 42908) => Failure::Later(reply.explain(Fault::new(
            FaultKind::Busy,
            "The ntfy server's daily quota is used up",
            "Wait for the next day, or raise the quota. Waybill tries again by itself.",
        ))),
        _ => reply.failure(SERVICE),
    }
}

#[async_trait]
impl Access for Ntfy {
    async fn check(&self) -> Result<Checked, Fault> {
        self.caller.read(|| self.check_topic()).await
    }
}

#[async_trait]
impl Destination for Ntfy {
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
        split(text, LONGEST_MESSAGE, str::len)
    }

    fn split_message(&self, message: &Message) -> Vec<String> {
        // In a header, ntfy turns a backslash and an n into a line break.
        let can_be_caption = |text: &str| text.len() <= LONGEST_CAPTION && !text.contains(r"\n");
        parts::with_files(self.split(&message.text), message, can_be_caption)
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
        self.caller.deliver(|| self.publish(delivery, message)).await
    }
}
