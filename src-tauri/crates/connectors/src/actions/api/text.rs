//! One string of a request: fixed, a template or a secret.

use std::collections::HashMap;

use url::Url;
use waybill_engine::{Fault, Item, Message, Scope, Template};

use crate::http::{Failure, holds_secret};
use crate::template_text::first_tag;
use crate::{Secret, SettingError, TextOrSecret};

/// What a request is made from.
pub struct Values<'a> {
    pub item: &'a Item,
    pub message: &'a Message,
    pub secrets: &'a Revealed,
}

/// The secrets as they were read for one attempt.
#[derive(Clone)]
pub struct Revealed {
    /// The whole address, or its start if the rest is a template.
    pub address: Url,
    pub texts: HashMap<Secret, String>,
}

pub enum Text {
    Fixed(String),
    Template { key: String, template: Box<Template> },
    Secret(Secret),
}

impl Text {
    /// `path` is the way to it in the configuration, such as `["form", "title"]`. A secret is added to `secrets`.
    pub fn new(
        path: &[&str],
        written: TextOrSecret,
        secrets: &mut Vec<Secret>,
    ) -> Result<Self, SettingError> {
        match written {
            TextOrSecret::Secret(secret) => Ok(Self::secret(secret, secrets)),
            TextOrSecret::Text(text) if first_tag(&text).is_none() && holds_secret(path, &text) => {
                Ok(Self::secret(Secret::Plain(text), secrets))
            }
            TextOrSecret::Text(text) => Self::template(path, &text),
        }
    }

    pub fn secret(secret: Secret, secrets: &mut Vec<Secret>) -> Self {
        secrets.push(secret.clone());
        Self::Secret(secret)
    }

    pub fn template(path: &[&str], text: &str) -> Result<Self, SettingError> {
        Ok(match first_tag(text) {
            None => Self::Fixed(text.to_owned()),
            // MiniJinja drops a template's last line end, which some formats need.
            Some(_) if text.ends_with('\n') => Self::compiled(path, &format!("{text}\n"))?,
            Some(_) => Self::compiled(path, text)?,
        })
    }

    fn compiled(path: &[&str], source: &str) -> Result<Self, SettingError> {
        Ok(Self::Template { key: path.join("."), template: Box::new(compile(path, source)?) })
    }

    pub fn varies(&self) -> bool {
        matches!(self, Self::Template { .. })
    }

    pub fn render(&self, values: &Values) -> Result<String, Failure> {
        match self {
            Self::Fixed(text) => Ok(text.clone()),
            Self::Template { key, template } => template
                .render_message(values.item, values.message)
                .map_err(|error| fails_on_item(key, error)),
            Self::Secret(secret) => values.secrets.text(secret),
        }
    }
}

impl Revealed {
    pub fn text(&self, secret: &Secret) -> Result<String, Failure> {
        Ok(self.texts.get(secret).cloned().ok_or_else(|| Fault::passing("A secret was not read"))?)
    }
}

pub fn compile(path: &[&str], source: &str) -> Result<Template, SettingError> {
    // MiniJinja's errors quote the template.
    const UNQUOTED: &str = "is not a valid template; a secret with {{ or {% in it belongs in the keyring";
    let may_be_quoted = matches!(path, ["url" | "json" | "body", ..]) || !holds_secret(path, source);
    Template::compile_for_message(source).map_err(|error| {
        SettingError::new(&path.join("."), if may_be_quoted { error } else { UNQUOTED.to_owned() })
    })
}

pub fn fails_on_item(key: &str, detail: impl std::fmt::Display) -> Failure {
    let remedy = format!("Correct the destination's `{key}` and retry, or dismiss the message.");
    let fault = Fault::setup(format!("The request's `{key}` fails on this item"), remedy);
    Failure::Refused(Scope::Message, fault.with_detail(detail))
}
