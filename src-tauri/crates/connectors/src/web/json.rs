use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use waybill_engine::{Content, Fault, Source};

use super::change::{ChangeSource, Selector};
use super::list::ListSource;
use super::signs::{Sign, Signs};
use super::site::{self, Site};
use crate::download::{Downloaded, Location, Remote, Wanted};
use crate::markup::{self, pattern};
use crate::{Context, Secret, SettingError, Settings};

const API: Wanted = Wanted {
    noun: "API",
    media_types: "application/json, */*;q=0.8",
    remedy: "Correct the source's `url` or `headers`, so that the address gives JSON.",
};

/// Each new element of a list in an API's JSON, or each change of one value.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "JSON API")]
pub struct JsonSettings {
    /// The address that gives JSON. It is treated as a secret, since such addresses often hold a key.
    #[schemars(title = "Address")]
    url: Secret,
    /// A JSON Pointer, such as /data/price or /items. Without one, the whole reply is selected.
    #[schemars(title = "Part of the reply")]
    select: Option<String>,
    /// For a list: the pointer to each element's id, such as /id. Each new element is then an item.
    #[schemars(title = "Id of an element")]
    id: Option<String>,
    /// Further request headers, such as Authorization. They are sent to this address's server alone.
    #[serde(default)]
    #[schemars(title = "Headers", extend("x-advanced" = true))]
    headers: BTreeMap<String, Secret>,
    /// Read the reply even when it looks like an error, or comes from a sign-in address.
    #[serde(default)]
    #[schemars(title = "Accept any reply", extend("x-advanced" = true))]
    accept_any: bool,
}

impl Settings for JsonSettings {
    type Connector = dyn Source;
    const TYPE: &'static str = "json";

    fn build(self, context: &Context) -> Result<Arc<dyn Source>, SettingError> {
        let selector = Pointer::new("select", self.select.unwrap_or_default())?;
        let id = self.id.map(|id| Pointer::new("id", id)).transpose()?;
        let remote = Remote::new(&API, Location::Secret(self.url), self.headers, context)?;
        let selection: Vec<&str> = [&selector].into_iter().chain(&id).map(|it| it.0.as_str()).collect();
        let site = Site::new(remote, &selection, self.accept_any);
        Ok(match id {
            Some(id) => Arc::new(ListSource::new(site, selector, id)),
            None => Arc::new(ChangeSource { site, selector }),
        })
    }
}

#[derive(Clone)]
pub struct Pointer(pub String);

impl Pointer {
    fn new(key: &str, written: String) -> Result<Self, SettingError> {
        if written.is_empty() || written.starts_with('/') {
            return Ok(Self(written));
        }
        let meant =
            written.trim_start_matches(['$', '.', '#', '/']).replace(['.', '['], "/").replace(']', "");
        let message =
            format!("\"{written}\" is not a JSON Pointer, which has a slash before each key: \"/{meant}\"");
        Err(SettingError::new(key, message))
    }

    /// The part of a reply that this points to.
    pub fn take(&self, downloaded: &Downloaded, signs: &mut Signs) -> Result<Value, Fault> {
        let host = site::host(&downloaded.at);
        let mut reply = parse(downloaded, &host)?;
        let has_error = ["error", "errors"].iter().any(|key| reply.get(key).is_some_and(is_filled));
        let Some(value) = reply.pointer_mut(&self.0).map(Value::take) else {
            let remedy = "Correct `select`, or look whether the reply is an error.";
            let fault = Fault::setup(format!("The pointer \"{}\" matches nothing at {host}", self.0), remedy);
            return Err(fault.with_detail(format!("the reply is {}", outline(&reply))));
        };
        signs.note(Sign::ErrorKey, has_error && (self.0.is_empty() || !is_filled(&value)));
        Ok(value)
    }
}

impl Selector for Pointer {
    const FIELDS: &'static [&'static str] = &["value", "before"];
    const UNTESTED: &'static str = "That the value will change.";

    fn select(&self, downloaded: &Downloaded, signs: &mut Signs) -> Result<String, Fault> {
        Ok(canonical(self.take(downloaded, signs)?))
    }

    fn describe(before: Option<&str>, now: &str) -> Content {
        let read = |json: &str| serde_json::from_str(json).unwrap_or_else(|_| Value::from(json));
        let value = read(now);
        let text = Some(value.as_str().unwrap_or(now).to_owned());
        let mut fields = Map::from_iter([("value".to_owned(), value)]);
        fields.extend(before.map(|before| ("before".to_owned(), read(before))));
        Content { text, fields, ..Content::default() }
    }
}

fn parse(downloaded: &Downloaded, host: &str) -> Result<Value, Fault> {
    let text = markup::decode(&downloaded.reply.body, downloaded.content_type());
    serde_json::from_str(&with_long_integers_quoted(&text)).map_err(|error| match text.trim_start() {
        text if text.starts_with('<') => {
            let cause =
                format!("{host} answers with a web page and not JSON, perhaps a sign-in or error page");
            Fault::setup(cause, API.remedy)
        }
        _ => {
            Fault::setup(format!("The reply of {host} cannot be read as JSON"), API.remedy).with_detail(error)
        }
    })
}

/// An integer past 64 bits would be rounded, and two ids would become one.
fn with_long_integers_quoted(json: &str) -> Cow<'_, str> {
    static LONG: LazyLock<Regex> = LazyLock::new(|| pattern("[0-9]{19}"));
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(?:[^"\\]|\\.)*"|[-0-9][-+.0-9eE]*"#));
    if !LONG.is_match(json) {
        return json.into();
    }
    TOKEN.replace_all(json, |found: &Captures| {
        let (token, digits) = (&found[0], found[0].trim_start_matches('-'));
        let is_integer = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        let fits = token.parse::<i64>().is_ok() || token.parse::<u64>().is_ok();
        if is_integer && !fits { format!("\"{token}\"") } else { token.to_owned() }
    })
}

/// JSON that does not depend on the order of keys, or on whether 5 is written 5.0.
pub fn canonical(mut value: Value) -> String {
    fn drop_zero_fractions(value: &mut Value) {
        match value {
            Value::Array(values) => values.iter_mut().for_each(drop_zero_fractions),
            Value::Object(values) => values.values_mut().for_each(drop_zero_fractions),
            _ => {
                let is_whole = |number: &f64| value.is_f64() && number.fract() == 0.0 && number.abs() < 1e15;
                if let Some(whole) = value.as_f64().filter(is_whole) {
                    *value = Value::from(whole as i64);
                }
            }
        }
    }
    drop_zero_fractions(&mut value);
    value.sort_all_objects();
    value.to_string()
}

fn is_filled(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(is_set) => *is_set,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(values) => !values.is_empty(),
        Value::Object(values) => !values.is_empty(),
    }
}

/// The kind of a value and its keys, without its content.
pub fn outline(value: &Value) -> String {
    match value {
        Value::Object(values) => {
            let keys: Vec<_> = values.keys().take(20).map(String::as_str).collect();
            format!("an object with the keys [{}]", site::beginning(&keys.join(", ")))
        }
        Value::Array(values) => format!("a list of {}", values.len()),
        Value::String(_) => "a text".to_owned(),
        Value::Number(_) => "a number".to_owned(),
        Value::Bool(_) | Value::Null => value.to_string(),
    }
}
