//! Makes an access token from a password. One that is copied from a Matrix app may expire within minutes.

use reqwest::Method;
use serde_json::json;
use url::Url;
use waybill_engine::{Fault, FaultKind, Redactor};

use super::api;
use crate::http::{self, Reply};

/// A new device of a Matrix account.
pub struct MatrixSession {
    homeserver: Url,
    user: String,
    token: String,
    expires: bool,
}

impl MatrixSession {
    /// Asks for no refresh token, since a server then gives a token that lasts. The password is not kept.
    pub async fn sign_in(homeserver: &str, user: &str, password: &str) -> Result<Self, Fault> {
        let homeserver =
            http::parse_url(homeserver).map_err(|error| Fault::setup(error, "Correct the homeserver."))?;
        let body = json!({
            "type": "m.login.password",
            "identifier": { "type": "m.id.user", "user": user },
            "password": password,
            "initial_device_display_name": "Waybill",
        });
        let request = http::request(Method::POST, api::endpoint(&homeserver, &["login"]), http::TIMEOUT)?;
        let reply = http::fetch(request.json(&body), http::REPLY_LIMIT).await?;
        let token = api::string(&reply, "access_token").map_err(|failure| {
            let (fault, redactor) = (refusal(&reply).unwrap_or_else(|| failure.into()), Redactor::default());
            redactor.add(password);
            Fault { detail: fault.detail.as_deref().map(|detail| redactor.redact(detail)), ..fault }
        })?;
        let session = reply.json();
        let user = session["user_id"].as_str().unwrap_or(user).to_owned();
        Ok(Self { homeserver, user, token, expires: session["expires_in_ms"].is_number() })
    }

    pub fn user(&self) -> &str {
        &self.user
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    /// Some servers limit the life of every token.
    pub fn expires(&self) -> bool {
        self.expires
    }

    /// For a token that could not be stored, so that no valid one is left behind.
    pub async fn sign_out(self) -> Result<(), Fault> {
        let request =
            http::request(Method::POST, api::endpoint(&self.homeserver, &["logout"]), http::TIMEOUT)?;
        let reply = http::fetch(request.bearer_auth(self.token).json(&json!({})), http::REPLY_LIMIT).await?;
        Ok(api::parse::<serde_json::Value>(&reply).map(drop)?)
    }
}

fn refusal(reply: &Reply) -> Option<Fault> {
    let fault = match (reply.status.as_u16(), api::errcode(reply).as_str()) {
        (401 | 403, "M_FORBIDDEN" | "M_UNAUTHORIZED") => Fault::new(
            FaultKind::Credentials,
            "The Matrix homeserver rejected the user name or the password",
            "Check both, and sign in again.",
        ),
        (400, "M_UNKNOWN") | (_, "M_UNRECOGNIZED") => Fault::setup(
            "The Matrix homeserver does not take passwords at this address",
            "Check the address, or ask the server's admin for an access token that lasts.",
        ),
        _ => return None,
    };
    Some(reply.explain(fault))
}
