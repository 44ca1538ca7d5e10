mod choices;
mod completion;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use reqwest::{Method, RequestBuilder};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, Message, OnDoubt, Outcome, Receipt,
    Scope, Template,
};

use crate::http::{self, Address, Caller, Failure, Reply};
use crate::{Context, Preset, Secret, SettingError, Settings};
use choices::Choices;

const SERVICE: &str = "The model's server";
const TOO_LONG: &str = "The message is too long for the model";
const QUOTED_CHARACTERS: usize = 300;

/// Ollama may take minutes to load a model, and gives up when the client leaves.
const TIMEOUT: Duration = Duration::from_secs(10 * 60);

/// Asks a language model through an OpenAI-compatible API. Use it as a rule's step.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Language model")]
pub struct LlmSettings {
    /// Such as http://localhost:11434/v1 for Ollama.
    #[schemars(title = "Base address")]
    url: Address,
    /// As the server names it.
    #[schemars(title = "Model")]
    model: String,
    /// Local servers usually need none.
    #[schemars(title = "API key")]
    token: Option<Secret>,
    /// What to do with the message, such as "Summarise this in one sentence." It may use {{ title }}, {{ result }} and the like.
    #[schemars(title = "Prompt", extend("x-template" = true))]
    prompt: Option<String>,
    /// The allowed answers, such as urgent and other. The result is exactly one of them.
    #[schemars(title = "Choices")]
    choices: Option<Vec<String>>,
}

impl Settings for LlmSettings {
    type Connector = dyn Destination;
    const TYPE: &'static str = "llm";

    fn build(self, context: &Context) -> Result<Arc<dyn Destination>, SettingError> {
        if self.model.trim().is_empty() {
            return Err(SettingError::new("model", "name a model"));
        }
        let prompt = self.prompt.as_deref().map(Template::compile_for_message).transpose();
        Ok(Arc::new(Llm {
            caller: Caller::with_default_timeout(context, TIMEOUT),
            api: versioned(self.url.0),
            model: self.model,
            token: self.token,
            prompt: prompt.map_err(|error| SettingError::new("prompt", error))?,
            choices: self.choices.map(Choices::new).transpose()?,
        }))
    }

    fn presets() -> Vec<Preset> {
        let preset = |name, help, url: &str| Preset { name, help, settings: json!({ "url": url }) };
        vec![
            preset("Ollama", "Runs on this computer. Pull the model first.", "http://localhost:11434/v1"),
            preset("llama.cpp", "Runs on this computer, as llama-server.", "http://localhost:8080/v1"),
            preset("OpenAI", "Needs an API key. Items are sent to OpenAI.", "https://api.openai.com/v1"),
        ]
    }
}

/// Servers document their base address with and without its `/v1`, and some the whole endpoint.
fn versioned(mut url: Url) -> Url {
    let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
    let has_version =
        path.split("/v").skip(1).any(|rest| rest.starts_with(|next: char| next.is_ascii_digit()));
    url.set_path(&if has_version { path } else { path + "/v1" });
    url
}

struct Llm {
    caller: Caller,
    api: Url,
    model: String,
    token: Option<Secret>,
    prompt: Option<Template>,
    choices: Option<Choices>,
}

impl Llm {
    async fn ask(&self, delivery: &Delivery, message: &Message) -> Result<Receipt, Failure> {
        let mut messages = Vec::new();
        if let Some(instructions) = self.instructions(delivery, message)? {
            messages.push(json!({ "role": "system", "content": instructions }));
        }
        messages.push(json!({ "role": "user", "content": delivery.text }));

        let body = json!({ "model": self.model, "messages": messages, "stream": false });
        let request = self.request(Method::POST, &["chat", "completions"]).await?;
        let reply = http::exchange(request.json(&body), http::REPLY_LIMIT).await?;
        let completion = reply.json();
        let choice = &completion["choices"][0];
        if !reply.status.is_success() || !choice["message"].is_object() {
            return Err(self.sort(&reply));
        }

        let input: Vec<_> = messages.iter().filter_map(|message| message["content"].as_str()).collect();
        let input = input.join("\n");
        if let Some(read) = completion["usage"]["prompt_tokens"].as_u64()
            && completion::was_cut(&input, read)
        {
            let remedy = "Give the model a larger context (OLLAMA_CONTEXT_LENGTH for Ollama) and retry, or \
                          dismiss the message.";
            let detail = format!("the server cut it, and the model read only {read} tokens");
            return Err(Failure::Refused(Scope::Message, Fault::setup(TOO_LONG, remedy).with_detail(detail)));
        }

        let content = completion::text(&choice["message"]["content"]);
        let answer = completion::without_thoughts(&content, &input);
        if answer.is_empty() {
            let remedy = "Change the prompt or the model and retry, or dismiss the message.";
            return Err(reply.refuses_message("The model gave no text", remedy));
        }
        let cut = if choice["finish_reason"] == "length" { " [cut short]" } else { "" };
        let id = completion["id"].as_str().unwrap_or("without an id");
        Ok(Receipt {
            proof: format!("Completion {id}{cut}"),
            output: Some(self.result(format!("{answer}{cut}"))?),
        })
    }

    /// The prompt, followed by the choices.
    fn instructions(&self, delivery: &Delivery, message: &Message) -> Result<Option<String>, Failure> {
        let prompt = self.prompt.as_ref().map(|prompt| prompt.render_message(&delivery.item, message));
        let prompt = prompt.transpose().map_err(|error| {
            let fault = Fault::setup("The prompt fails on this item", "Correct the prompt, then retry.");
            Failure::Refused(Scope::Message, fault.with_detail(error))
        })?;
        let parts = prompt.into_iter().chain(self.choices.as_ref().map(Choices::instruction));
        Ok(parts.reduce(|prompt, choices| format!("{prompt}\n\n{choices}")))
    }

    fn result(&self, answer: String) -> Result<String, Failure> {
        let Some(choices) = &self.choices else { return Ok(answer) };
        choices.find(&answer).map(str::to_owned).ok_or_else(|| {
            let remedy =
                "Retry to ask again, or change the prompt or the model first. Or dismiss the message.";
            let fault = Fault::setup("The model's answer is none of the choices", remedy);
            let detail = format!("it answered: {answer:.QUOTED_CHARACTERS$}");
            Failure::Refused(Scope::Message, fault.with_detail(detail))
        })
    }

    async fn request(&self, method: Method, path: &[&str]) -> Result<RequestBuilder, Fault> {
        self.caller
            .authorize(self.caller.request(method, http::join(&self.api, path))?, self.token.as_ref())
            .await
    }

    /// Servers differ in which of `type`, `code` and `message` tells the cause, so all are searched.
    fn sort(&self, reply: &Reply) -> Failure {
        let error = reply.json()["error"].to_string().to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| error.contains(phrase));
        match reply.status.as_u16() {
            401 => reply
                .rejects_token("The model's server rejected the API key", "Store a valid key, then retry."),
            400..500 if says(&["insufficient_quota", "credit_balance", "spend_limit"]) => reply.refuses_all(
                "The account at the model's server has no credit left",
                "Add credit or raise its spending limit, then retry.",
            ),
            400..500 if says(&["request too large", "context_length", "context_size", "context length"]) => {
                reply.refuses_message(
                    TOO_LONG,
                    "Choose a larger context or a higher token limit and retry, or dismiss the message.",
                )
            }
            status @ (400 | 404)
                if says(&["model"]) && (status == 404 || says(&["not found", "not_found"])) =>
            {
                reply.refuses_all(
                    format!("The server has no model named {}", self.model),
                    "Correct the model's name or install it (ollama pull), then retry.",
                )
            }
            _ => reply.failure(SERVICE),
        }
    }
}

#[async_trait]
impl Access for Llm {
    async fn check(&self) -> Result<Checked, Fault> {
        // Listing loads no model, so it needs no more time than any other service.
        let request = self.request(Method::GET, &["models"]).await?.timeout(http::TIMEOUT);
        let reply = http::fetch(request, http::REPLY_LIMIT * 8).await?;
        let list = reply.json();
        if !reply.status.is_success() || list.get("data").is_none() {
            return Err(self.sort(&reply).into());
        }
        let is_ours =
            |model: &Value| model["id"] == self.model || model["id"] == format!("{}:latest", self.model);
        // Not a failure, since llama.cpp answers to any name.
        let lists = if list["data"].as_array().is_some_and(|all| all.iter().any(is_ours)) {
            "and lists"
        } else {
            "but does not list"
        };
        Ok(Checked::new(
            format!("The server answers, {lists} the model {}.", self.model),
            "No model was run, so its quota is untested, and some servers list models without a key.",
        ))
    }
}

#[async_trait]
impl Destination for Llm {
    fn profile(&self) -> DestinationProfile {
        DestinationProfile { answers: true, ..self.caller.profile(OnDoubt::Resend) }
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
        self.caller.deliver(|| self.ask(delivery, message)).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Secrets;

    struct NoSecrets;

    #[async_trait]
    impl Secrets for NoSecrets {
        async fn reveal(&self, _: &Secret) -> Result<String, Fault> {
            Err(Fault::passing("There are no secrets"))
        }

        async fn load(&self, _: &str) -> Result<Option<String>, Fault> {
            Ok(None)
        }

        async fn store(&self, _: &str, _: &str) -> Result<(), Fault> {
            Err(Fault::passing("There is no keyring"))
        }

        fn conceal(&self, _: &str) {}
    }

    #[test]
    fn a_model_has_ten_minutes_unless_the_configuration_says_otherwise() {
        for (timeout, seconds) in [(None, 600), (Some(Duration::from_secs(5)), 5)] {
            let context =
                Context { name: "model".into(), folder: ".".into(), timeout, secrets: Arc::new(NoSecrets) };
            let settings = json!({ "url": "http://127.0.0.1:1", "model": "example" });
            let model = serde_json::from_value::<LlmSettings>(settings).unwrap().build(&context).unwrap();
            assert_eq!(model.profile().timeout.as_secs(), seconds);
        }
    }
}
