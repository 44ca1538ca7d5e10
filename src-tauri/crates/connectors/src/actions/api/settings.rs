use std::collections::BTreeMap;
use std::sync::Arc;

use reqwest::Method;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use waybill_engine::{Destination, ReplyCondition};

use super::address::Address;
use super::body::{BodyTemplate, Fields, check_field_name};
use super::json::JsonTemplate;
use super::request::{RequestTemplate, header_templates};
use super::text::Text;
use super::{Api, Upload};
use crate::http::Caller;
use crate::{Context, Preset, Secret, SettingError, Settings, TextOrSecret};

const METHODS: [&str; 7] = ["POST", "PUT", "PATCH", "GET", "DELETE", "HEAD", "OPTIONS"];

/// Calls any web API, with presets for Pushover, Home Assistant, Todoist, Teams and others. It can be a rule's step.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "HTTP request")]
pub struct HttpSettings {
    #[serde(default = "post")]
    #[schemars(title = "Method", extend("enum" = METHODS))]
    method: String,
    /// Its path and query may use the item, as in https://example.org/lists/{{ fields.list }}.
    #[schemars(title = "Address", extend("x-template" = true))]
    url: TextOrSecret,
    /// Is sent as Authorization: Bearer.
    #[schemars(title = "Token")]
    token: Option<Secret>,
    /// Each is a template or a secret.
    #[serde(default)]
    #[schemars(title = "Headers", extend("x-template" = true))]
    headers: BTreeMap<String, TextOrSecret>,
    /// The body as JSON. Its strings are templates, such as "{{ message.text }}".
    #[schemars(title = "JSON", extend("format" = "json", "x-template" = true))]
    json: Option<Value>,
    /// The body as a form, in place of JSON. Each field is a template or a secret. With GET they go in the address.
    #[schemars(title = "Form", with = "Option<BTreeMap<String, TextOrSecret>>", extend("x-template" = true))]
    form: Option<Map<String, Value>>,
    /// The body as a plain text, in place of JSON. It is a template, whose values are not escaped.
    #[schemars(title = "Text", extend("format" = "multiline", "x-template" = true, "x-advanced" = true))]
    body: Option<String>,
    /// The form's field for the message's files. Without it, no files are sent.
    #[schemars(title = "Field for files", extend("x-advanced" = true))]
    files: Option<String>,
    /// For a service that keeps only one file of a request.
    #[serde(default)]
    #[schemars(title = "One request for each file", extend("x-advanced" = true))]
    request_per_file: bool,
    /// For a service that reports failure inside a 200: a condition on its reply, such as reply.id is defined.
    #[schemars(title = "Delivered if", extend("x-advanced" = true))]
    ok: Option<String>,
}

fn post() -> String {
    Method::POST.to_string()
}

impl Settings for HttpSettings {
    type Connector = dyn Destination;
    const TYPE: &'static str = "http";

    fn build(self, context: &Context) -> Result<Arc<dyn Destination>, SettingError> {
        let (caller, mut secrets) = (Caller::new(context), Vec::new());
        let (method, upload) = (self.method()?, self.upload()?);
        self.check_headers()?;
        let (query, body) = match self.body(&mut secrets)? {
            // As a browser sends a form.
            BodyTemplate::Form(fields) if is_without_body(&method) => (fields, BodyTemplate::None),
            body => (Fields::default(), body),
        };
        let template = RequestTemplate {
            address: Address::new(self.url, &caller)?,
            headers: header_templates(self.headers, &caller, &mut secrets)?,
            query,
            body,
        };
        let ok = self.ok.as_deref().map(ReplyCondition::compile).transpose();
        let ok = ok.map_err(|error| SettingError::new("ok", error))?;
        Ok(Arc::new(Api {
            caller,
            method,
            template: Arc::new(template),
            secrets,
            token: self.token,
            upload,
            ok,
        }))
    }

    fn presets() -> Vec<Preset> {
        #[derive(Deserialize)]
        struct Written {
            name: &'static str,
            help: &'static str,
            settings: Value,
        }
        let written: Vec<Written> =
            serde_json::from_str(include_str!("presets.json")).expect("valid presets");
        written.into_iter().map(|Written { name, help, settings }| Preset { name, help, settings }).collect()
    }
}

impl HttpSettings {
    fn method(&self) -> Result<Method, SettingError> {
        let known = METHODS.iter().find(|known| known.eq_ignore_ascii_case(self.method.trim()));
        let method = known.and_then(|known| known.parse().ok());
        method.ok_or_else(|| SettingError::new("method", format!("must be one of {}", METHODS.join(", "))))
    }

    fn body(&self, secrets: &mut Vec<Secret>) -> Result<BodyTemplate, SettingError> {
        let too_many =
            |key| Err(SettingError::new(key, "a request has only one of `json`, `form` and `body`"));
        match (&self.json, &self.form, &self.body) {
            (None, None, None) if self.files.is_some() => Ok(BodyTemplate::Form(Fields::default())),
            (None, None, None) => Ok(BodyTemplate::None),
            (Some(json), None, None) => JsonTemplate::new(json, secrets).map(BodyTemplate::Json),
            (None, Some(form), None) => Fields::new(form.clone(), secrets).map(BodyTemplate::Form),
            (None, None, Some(text)) => Text::template(&["body"], text).map(BodyTemplate::Text),
            (_, _, Some(_)) => too_many("body"),
            (Some(_), Some(_), None) => too_many("form"),
        }
    }

    fn upload(&self) -> Result<Option<Upload>, SettingError> {
        let Some(field) = &self.files else {
            let alone =
                SettingError::new("request_per_file", "needs `files`, the form's field for the files");
            return if self.request_per_file { Err(alone) } else { Ok(None) };
        };
        check_field_name("files", field)?;
        if self.json.is_some() || self.body.is_some() {
            return Err(SettingError::new("files", "files go in a `form`, and not with `json` or `body`"));
        }
        if is_without_body(&self.method()?) {
            return Err(SettingError::new("files", "a GET or HEAD request cannot carry files"));
        }
        Ok(Some(Upload { field: field.clone(), request_per_file: self.request_per_file }))
    }

    /// Finds a header that another key sets too.
    fn check_headers(&self) -> Result<(), SettingError> {
        let taken =
            [(AUTHORIZATION, "token", self.token.is_some()), (CONTENT_TYPE, "files", self.files.is_some())];
        for (header, key, _) in taken.into_iter().filter(|(_, _, is_set)| *is_set) {
            if let Some(name) = self.headers.keys().find(|name| name.eq_ignore_ascii_case(header.as_str())) {
                let message = format!("`{key}` sets this header, so leave one of the two out");
                return Err(SettingError::new(&format!("headers.{name}"), message));
            }
        }
        Ok(())
    }
}

fn is_without_body(method: &Method) -> bool {
    [Method::GET, Method::HEAD].contains(method)
}
