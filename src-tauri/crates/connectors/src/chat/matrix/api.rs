use std::time::Duration;

use parking_lot::Mutex;
use reqwest::{Method, RequestBuilder};
use serde::de::DeserializeOwned;
use url::Url;
use waybill_engine::Fault;

use crate::chat::poll;
use crate::http::{self, Address, Caller, Failure, Reply};
use crate::{Context, Secret};

const SERVICE: &str = "The Matrix homeserver";

/// The client-server API.
pub struct Api {
    pub caller: Caller,
    pub homeserver: Url,
    token: Secret,
    /// The last token that was asked about, and its user.
    identity: Mutex<Option<(String, String)>>,
}

impl Api {
    pub fn new(context: &Context, Address(homeserver): Address, token: Secret) -> Self {
        Self { caller: Caller::new(context), homeserver, token, identity: Mutex::default() }
    }

    pub async fn request(
        &self,
        method: Method,
        path: &[&str],
        hold: Duration,
    ) -> Result<RequestBuilder, Fault> {
        self.request_to(method, endpoint(&self.homeserver, path), hold).await
    }

    pub async fn request_to(
        &self,
        method: Method,
        url: Url,
        hold: Duration,
    ) -> Result<RequestBuilder, Fault> {
        self.caller
            .authorize(self.caller.with_extra_time(hold).request(method, url)?, Some(&self.token))
            .await
    }

    pub async fn get(&self, path: &[&str], query: &[(&str, Option<&str>)]) -> Result<Reply, Fault> {
        http::fetch(self.request(Method::GET, path, Duration::ZERO).await?.query(query), poll::PAGE_LIMIT)
            .await
    }

    /// Asks the server, and so proves the token.
    pub async fn whoami(&self) -> Result<String, Fault> {
        Ok(string(&self.get(&["account", "whoami"], &[]).await?, "user_id")?)
    }

    /// The user as of the last call of [`Self::user`].
    pub fn known_user(&self) -> Option<String> {
        self.identity.lock().as_ref().map(|(_, user)| user.clone())
    }

    pub async fn user(&self) -> Result<String, Fault> {
        let token = self.caller.reveal(&self.token).await?;
        if let Some((_, user)) = self.identity.lock().as_ref().filter(|(known, _)| *known == token) {
            return Ok(user.clone());
        }
        let user = self.whoami().await?;
        *self.identity.lock() = Some((token, user.clone()));
        Ok(user)
    }
}

pub fn endpoint(homeserver: &Url, path: &[&str]) -> Url {
    http::join(homeserver, &[&["_matrix", "client", "v3"], path].concat())
}

pub fn parse<T: DeserializeOwned>(reply: &Reply) -> Result<T, Failure> {
    serde_json::from_slice(&reply.body).ok().filter(|_| reply.status.is_success()).ok_or_else(|| sort(reply))
}

pub fn string(reply: &Reply, field: &str) -> Result<String, Failure> {
    parse::<serde_json::Value>(reply)?[field].as_str().map(str::to_owned).ok_or_else(|| sort(reply))
}

pub fn errcode(reply: &Reply) -> String {
    reply.json()["errcode"].as_str().unwrap_or_default().to_owned()
}

pub fn sort(reply: &Reply) -> Failure {
    match (reply.status.as_u16(), errcode(reply).as_str()) {
        (429, _) | (_, "M_LIMIT_EXCEEDED") => {
            reply.busy(SERVICE, reply.json()["retry_after_ms"].as_f64().map(|wait| wait / 1000.0))
        }
        (_, "M_USER_LOCKED" | "M_USER_SUSPENDED" | "M_USER_DEACTIVATED") => reply.refuses_all(
            "The Matrix account is locked or suspended",
            "Ask the homeserver's admin to release it, then retry.",
        ),
        (_, "M_RESOURCE_LIMIT_EXCEEDED") => reply.refuses_all(
            "The Matrix homeserver has reached a limit of its own",
            "Ask its admin to raise the limit, then retry.",
        ),
        (401, _) => reply.rejects_token(
            "The Matrix homeserver rejected the access token",
            "Run `waybill sign-in` with its name, which makes a token that lasts, then retry.",
        ),
        (404, "" | "M_UNRECOGNIZED") => reply.refuses_all(
            "No Matrix homeserver answers at this address",
            "Use the server's client address, such as https://matrix.example.org, then retry.",
        ),
        _ => reply.failure(SERVICE),
    }
}
