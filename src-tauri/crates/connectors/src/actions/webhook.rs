use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use reqwest::Method;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::Deserialize;
use sha2::Sha256;
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, Message, OnDoubt, Outcome, Receipt,
    Scope,
};

use super::{envelope, headers};
use crate::http::{self, Caller, Failure, Reply};
use crate::{Context, Secret, SettingError, Settings};

const SERVICE: &str = "The webhook";

/// Starts a signing secret whose key is written in base64.
const ENCODED: &str = "whsec_";

/// Headers that carry the request's identity.
const RESERVED: [&str; 4] = ["idempotency-key", "webhook-id", "webhook-timestamp", "webhook-signature"];

/// Posts each message and its item as JSON.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Webhook")]
pub struct WebhookSettings {
    /// Where to post. It is treated as a secret, since such addresses often hold one.
    #[schemars(title = "Address")]
    url: Secret,
    /// Further request headers, such as Authorization. Tokens, keys and cookies in them are treated as secrets.
    #[serde(default)]
    #[schemars(title = "Headers", extend("x-advanced" = true))]
    headers: BTreeMap<String, Secret>,
    /// Signs each request as Standard Webhooks does. Its libraries expect whsec_ followed by base64.
    #[schemars(title = "Signing secret", extend("x-advanced" = true))]
    secret: Option<Secret>,
}

impl Settings for WebhookSettings {
    type Connector = dyn Destination;
    const TYPE: &'static str = "webhook";

    fn build(self, context: &Context) -> Result<Arc<dyn Destination>, SettingError> {
        http::check_secret_url("url", &self.url)?;
        if let Some(Secret::Plain(secret)) = &self.secret {
            signer(secret.trim()).map_err(|fault| SettingError::new("secret", fault.cause))?;
        }
        let headers = headers::with_secrets(self.headers, &RESERVED)?;
        Ok(Arc::new(Webhook { caller: Caller::new(context), url: self.url, headers, secret: self.secret }))
    }
}

struct Webhook {
    caller: Caller,
    url: Secret,
    headers: Vec<(HeaderName, Secret)>,
    secret: Option<Secret>,
}

impl Webhook {
    async fn post(&self, delivery: &Delivery, message: &Message) -> Result<Receipt, Failure> {
        let (id, now) = (&delivery.id, Timestamp::now().as_second());
        let body = envelope::write(envelope::for_webhook, delivery, message).await;
        let mut request = (self.caller.request(Method::POST, self.caller.reveal_url(&self.url).await?)?)
            .headers(self.headers().await?)
            .header("idempotency-key", id)
            .header("webhook-id", id)
            .header("webhook-timestamp", now);
        if let Some(signer) = self.signer().await? {
            request = request.header("webhook-signature", sign(signer, id, now, &body));
        }
        let reply = http::exchange(request.body(body), http::REPLY_LIMIT).await?;
        if !reply.status.is_success() {
            return Err(sort(&reply));
        }
        Ok(Receipt::new(reply.words()))
    }

    async fn headers(&self) -> Result<HeaderMap, Failure> {
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, secret) in &self.headers {
            let value = self.caller.reveal_header(name.as_str(), secret).await?;
            headers.insert(name, headers::value(name, &value).map_err(unusable)?);
        }
        Ok(headers)
    }

    async fn signer(&self) -> Result<Option<Hmac<Sha256>>, Failure> {
        let Some(secret) = &self.secret else { return Ok(None) };
        signer(&self.caller.reveal(secret).await?).map(Some).map_err(unusable)
    }
}

#[async_trait]
impl Access for Webhook {
    async fn check(&self) -> Result<Checked, Fault> {
        self.headers().await?;
        self.signer().await?;
        let mut checked = self.caller.check_connection(&self.caller.reveal_url(&self.url).await?).await?;
        if let Some(secret) = &self.secret
            && !self.caller.reveal(secret).await?.starts_with(ENCODED)
        {
            checked.does_not_prove += " The signing secret does not start with whsec_, so its text itself is the \
                key. Standard Webhooks libraries decode every secret as base64, and will reject the signature: \
                for those, use whsec_ followed by base64 on both sides.";
        }
        Ok(checked)
    }
}

#[async_trait]
impl Destination for Webhook {
    fn profile(&self) -> DestinationProfile {
        self.caller.profile(OnDoubt::Resend)
    }

    fn host(&self) -> Option<String> {
        self.caller.last_host()
    }

    fn allows_parallel(&self) -> bool {
        true
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        self.send_message(delivery, &Message::default()).await
    }

    async fn send_message(&self, delivery: &Delivery, message: &Message) -> Outcome {
        self.caller.deliver(|| self.post(delivery, message)).await
    }
}

fn unusable(fault: Fault) -> Failure {
    Failure::Refused(Scope::Destination, fault)
}

fn sort(reply: &Reply) -> Failure {
    match reply.status.as_u16() {
        401 => reply.rejects_token(
            "The webhook rejected the credentials",
            "Make the headers and the signing secret match the receiver's, check both clocks, then retry.",
        ),
        // The Idempotency-Key draft's answer while an earlier attempt is still running.
        409 => Failure::InDoubt(reply.explain(Fault::passing("The webhook may already have this message"))),
        410 => reply.refuses_all("The webhook is gone for good", "Give it a new address, or remove it."),
        _ => reply.failure(SERVICE),
    }
}

fn signer(secret: &str) -> Result<Hmac<Sha256>, Fault> {
    let key = match secret.strip_prefix(ENCODED) {
        Some(encoded) => STANDARD.decode(encoded).ok(),
        None => Some(secret.into()),
    };
    key.filter(|key| !key.is_empty()).and_then(|key| Hmac::new_from_slice(&key).ok()).ok_or_else(|| {
        let cause = "The signing secret is empty, or what follows whsec_ is not base64";
        Fault::setup(cause, "Copy the whole secret from the receiver again, then retry.")
    })
}

fn sign(signer: Hmac<Sha256>, id: &str, time: i64, body: &[u8]) -> String {
    let signature = signer.chain_update(format!("{id}.{time}.")).chain_update(body).finalize();
    format!("v1,{}", STANDARD.encode(signature.into_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signs_as_standard_webhooks_does() {
        let secret = format!("whsec_{}", STANDARD.encode(Vec::from_iter(0..32)));
        let signature = sign(signer(&secret).unwrap(), "msg_1", 1_700_000_000, b"{}");
        assert_eq!(signature, "v1,fhksJF5ElKjlPoT/jtefCO5XjQPvhf7Dhf/8R1ad9yU=");
    }
}
