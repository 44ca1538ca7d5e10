//! The `http` destination, which calls any API with a request that the configuration describes.

mod address;
mod body;
mod json;
mod receipt;
mod request;
mod settings;
mod text;

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use reqwest::Method;
use reqwest::header::CONTENT_LENGTH;
use reqwest::multipart::Form;
use url::Url;
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, Handling, Message, MessageFile,
    OnDoubt, Outcome, Receipt, ReplyCondition,
};

use self::body::Body;
use self::request::{Request, RequestTemplate};
pub use self::settings::HttpSettings;
use self::text::{Revealed, Values};
use super::envelope;
use crate::Secret;
use crate::http::{self, Caller, Failure, Reply};

struct Api {
    caller: Caller,
    method: Method,
    template: Arc<RequestTemplate>,
    /// All that the template uses.
    secrets: Vec<Secret>,
    token: Option<Secret>,
    upload: Option<Upload>,
    ok: Option<ReplyCondition>,
}

/// How a message's files are sent.
struct Upload {
    field: String,
    /// For a service that keeps only one file of a request.
    request_per_file: bool,
}

impl Api {
    async fn call(&self, delivery: &Delivery, message: &Message) -> Result<Receipt, Failure> {
        let (template, secrets) = (self.template.clone(), self.reveal().await?);
        let render = move |delivery: &Delivery, message: &Message| {
            template.render(&Values { item: &delivery.item, message, secrets: &secrets })
        };
        let request = envelope::write(render, delivery, message).await?;
        let files = self.files_of(delivery, message);
        let reply = self.exchange(request, &idempotency_key(delivery), files).await?;
        match reply.status.is_success() {
            true => receipt::of_success(&reply, self.ok.as_ref()),
            false => Err(receipt::failure(&reply, self.template.address_varies(), files)),
        }
    }

    async fn reveal(&self) -> Result<Revealed, Failure> {
        let mut texts = HashMap::new();
        for secret in &self.secrets {
            texts.insert(secret.clone(), self.caller.reveal_for_body(secret).await?);
        }
        Ok(Revealed { address: self.template.address.reveal(&self.caller).await?, texts })
    }

    fn files_of<'a>(&self, delivery: &Delivery, message: &'a Message) -> &'a [MessageFile] {
        let own = message.files.get(delivery.part..=delivery.part).filter(|_| message.parts > 1);
        own.unwrap_or(&message.files)
    }

    async fn exchange(&self, request: Request, key: &str, files: &[MessageFile]) -> Result<Reply, Failure> {
        let Request { url, headers, body } = request;
        let start = self.start(url).await?.header("idempotency-key", key);
        let with_body = match body {
            // Some servers refuse these methods without a length.
            Body::None if self.sends_body_as_a_rule() => start.header(CONTENT_LENGTH, 0),
            Body::None => start,
            Body::Json(bytes) => start
                .header("content-type", "application/json")
                .header("accept", "application/json")
                .body(bytes),
            Body::Text(text) => start.header("content-type", "text/plain; charset=utf-8").body(text),
            Body::Form(fields) => match &self.upload {
                None => start.form(&fields),
                Some(upload) => {
                    let form =
                        fields.into_iter().fold(Form::new(), |form, (name, text)| form.text(name, text));
                    return http::upload_form(start.headers(headers), form, &upload.field, files).await;
                }
            },
        };
        // Last, so that the configured headers replace the usual ones.
        http::exchange(with_body.headers(headers), http::REPLY_LIMIT).await
    }

    async fn start(&self, url: Url) -> Result<reqwest::RequestBuilder, Fault> {
        self.caller.authorize(self.caller.request(self.method.clone(), url)?, self.token.as_ref()).await
    }

    fn sends_body_as_a_rule(&self) -> bool {
        [Method::POST, Method::PUT, Method::PATCH].contains(&self.method)
    }
}

/// The same on each attempt, and another for each request of a message.
fn idempotency_key(delivery: &Delivery) -> String {
    match delivery.part {
        0 => delivery.id.clone(),
        part => format!("{}-{part}", delivery.id),
    }
}

#[async_trait]
impl Access for Api {
    async fn check(&self) -> Result<Checked, Fault> {
        let secrets = self.reveal().await?;
        self.template.check_secret_headers(&secrets)?;
        if let Some(token) = &self.token {
            self.caller.reveal(token).await?;
        }
        let mut checked = self.caller.check_connection(&secrets.address).await?;
        checked.does_not_prove += " `waybill send` makes one.";
        Ok(checked)
    }
}

#[async_trait]
impl Destination for Api {
    fn profile(&self) -> DestinationProfile {
        // Only these two may act anew each time that they are sent (RFC 9110, section 9.2.2).
        let acts_anew = [Method::POST, Method::PATCH].contains(&self.method);
        DestinationProfile {
            answers: true,
            // The mail or file is then moved only after its upload.
            handling: if self.carries_files() { Handling::Reads } else { Handling::None },
            ..self.caller.profile(if acts_anew { OnDoubt::Ask } else { OnDoubt::Resend })
        }
    }

    fn split_message(&self, message: &Message) -> Vec<String> {
        let mut parts = vec![message.text.clone()];
        if self.upload.as_ref().is_some_and(|upload| upload.request_per_file) {
            parts.resize(message.files.len().max(1), String::new());
        }
        parts
    }

    fn host(&self) -> Option<String> {
        self.caller.last_host()
    }

    fn allows_parallel(&self) -> bool {
        true
    }

    fn carries_files(&self) -> bool {
        self.upload.is_some()
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        self.send_message(delivery, &Message { text: delivery.text.clone(), ..Message::default() }).await
    }

    async fn send_message(&self, delivery: &Delivery, message: &Message) -> Outcome {
        self.caller.deliver(|| self.call(delivery, message)).await
    }
}
