use std::time::Duration;

use reqwest::{Method, RequestBuilder, StatusCode};
use serde_json::Value;
use url::Url;
use waybill_engine::Fault;

use crate::chat::{poll, route};
use crate::http::{self, Address, Caller, Failure, Reply};
use crate::{Context, Secret, SettingError};

const SERVICE: &str = "Telegram";
pub const OTHER_READER: &str = "Another program is reading this bot's messages";
pub const HAS_WEBHOOK: &str = "Telegram sends this bot's messages to a webhook";
pub const DELETE_WEBHOOK: &str = "Call the bot's deleteWebhook method, or give Waybill a bot of its own.";

/// The Bot API.
pub struct Api {
    pub caller: Caller,
    pub url: Url,
    token: Secret,
}

impl Api {
    pub fn new(context: &Context, url: Option<Address>, token: Secret) -> Result<Self, SettingError> {
        Ok(Self {
            caller: Caller::new(context),
            url: route::api_url(url, "https://api.telegram.org")?,
            token,
        })
    }

    /// The bot's user id, which is the public start of its token.
    pub async fn bot(&self) -> Result<String, Fault> {
        let token = self.caller.reveal(&self.token).await?;
        Ok(token.split_once(':').unwrap_or_default().0.to_owned())
    }

    pub async fn request(&self, method: Method, name: &str, hold: Duration) -> Result<RequestBuilder, Fault> {
        let bot = format!("bot{}", self.caller.reveal(&self.token).await?);
        self.caller.with_extra_time(hold).request(method, http::join(&self.url, &[&bot, name]))
    }

    /// A request for the bytes at a path that `getFile` gave.
    pub async fn file_request(&self, path: &str, extra_time: Duration) -> Result<RequestBuilder, Fault> {
        let bot = format!("bot{}", self.caller.reveal(&self.token).await?);
        let segments: Vec<_> = ["file", &bot].into_iter().chain(path.split('/')).collect();
        self.caller.with_extra_time(extra_time).request(Method::GET, http::join(&self.url, &segments))
    }

    pub async fn get(&self, name: &str, query: &[(&str, &str)]) -> Result<Value, Fault> {
        let request = self.request(Method::GET, name, Duration::ZERO).await?.query(query);
        Ok(call(request, |result| Some(result).filter(Value::is_object)).await?)
    }

    pub async fn username(&self) -> Result<String, Fault> {
        Ok(format!("@{}", self.get("getMe", &[]).await?["username"].as_str().unwrap_or_default()))
    }
}

pub async fn call<T>(request: RequestBuilder, read: impl FnOnce(Value) -> Option<T>) -> Result<T, Failure> {
    result_of(http::exchange(request, poll::PAGE_LIMIT).await?, read)
}

/// `read` takes what is wanted from the reply's `result`. A reply without it is no success.
pub fn result_of<T>(mut reply: Reply, read: impl FnOnce(Value) -> Option<T>) -> Result<T, Failure> {
    let body = reply.json();
    if reply.status.is_success() && body["ok"] == true {
        return read(body["result"].clone()).ok_or_else(|| reply.failure(SERVICE));
    }
    // A proxy may pass the error on under another status.
    if let Some(Ok(status)) = body["error_code"].as_u64().map(|code| StatusCode::from_u16(code as u16)) {
        reply.status = status;
    }
    Err(sort(&reply, &body))
}

/// Telegram answers 400 for refusals of both scopes, so the description has to decide.
fn sort(reply: &Reply, body: &Value) -> Failure {
    let description = body["description"].as_str().unwrap_or_default();
    let lower = description.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));

    if let Some(chat) = body["parameters"]["migrate_to_chat_id"].as_i64() {
        let remedy = format!("Change the chat to {chat}, the group's new id, then retry.");
        return reply.refuses_all("The Telegram group has become a supergroup", remedy);
    }
    match reply.status.as_u16() {
        429 => reply.busy(SERVICE, body["parameters"]["retry_after"].as_f64()),
        500 if says(&["restart"]) => {
            Failure::InDoubt(reply.explain(Fault::passing("Telegram restarted during the request")))
        }
        401 | 404 => reply.rejects_token(
            "Telegram rejected the bot's token",
            "Copy the token from @BotFather again, store it, then retry.",
        ),
        400 | 403 if says(&["rights to send documents", "chat_send_docs", "chat_send_media"]) => reply
            .refuses_message(
                "The Telegram bot may not send files in the chat",
                "Ask an admin of the chat to let it send files, then retry.",
            ),
        409 if says(&["webhook"]) => reply.refuses_all(HAS_WEBHOOK, DELETE_WEBHOOK),
        409 => reply.refuses_all(OTHER_READER, "Stop that program, or give Waybill a bot of its own."),
        403 if says(&["initiate", "blocked"]) => reply.refuses_all(
            "The person has not started the Telegram bot, or has blocked it",
            "Ask them to open the bot and press Start, then retry.",
        ),
        400 if says(&["thread not found", "topic_closed", "topic_deleted", "topic_id_invalid"]) => reply
            .refuses_all(
                "The Telegram topic is closed, or does not exist",
                "Open the topic or correct its id, then retry.",
            ),
        400 if says(&["not found", "chat_id", "deactivated", "peer_id"]) => reply.refuses_all(
            "Telegram cannot find the chat",
            "Correct the chat's id, make sure that the bot is in it, then retry.",
        ),
        status @ (400 | 403)
            if status == 403 || says(&["rights", "kicked"]) || is_about_access(description) =>
        {
            reply.refuses_all(
                "The Telegram bot may not post in the chat",
                "Ask an admin of the chat to add the bot and let it send messages, then retry.",
            )
        }
        400 => {
            reply.refuses_message("Telegram rejected the message", "Dismiss it, and check the rule's text.")
        }
        _ => reply.failure(SERVICE),
    }
}

/// The server rewrites a 403 that has a name, such as `CHAT_WRITE_FORBIDDEN`, to a 400.
fn is_about_access(description: &str) -> bool {
    let name = description.rsplit(' ').next().unwrap_or_default();
    let is_name = name.contains('_') && !name.contains(char::is_lowercase);
    is_name && !["MESSAGE_", "MSG_", "ENTIT", "TEXT_"].iter().any(|start| name.starts_with(start))
}
