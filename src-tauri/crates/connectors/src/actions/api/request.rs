//! From a message to the address, headers and body of its request.

use std::collections::BTreeMap;

use reqwest::header::{HOST, HeaderMap, HeaderName};
use url::Url;
use waybill_engine::Scope;

use super::address::Address;
use super::body::{Body, BodyTemplate, Fields};
use super::text::{Revealed, Text, Values, fails_on_item};
use crate::actions::headers;
use crate::http::{Caller, Failure};
use crate::template_text::without_tags;
use crate::{Secret, SettingError, TextOrSecret};

/// In bytes, and just under what the HTTP client can write.
const LONGEST_ADDRESS: usize = 65_000;

pub struct RequestTemplate {
    pub address: Address,
    /// Is added to the address.
    pub query: Fields,
    pub headers: Vec<(HeaderName, Text)>,
    pub body: BodyTemplate,
}

pub struct Request {
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Body,
}

impl RequestTemplate {
    pub fn render(&self, values: &Values) -> Result<Request, Failure> {
        Ok(Request {
            url: self.url(values)?,
            headers: self.headers(values)?,
            body: self.body.render(values)?,
        })
    }

    pub fn address_varies(&self) -> bool {
        self.address.varies() || self.query.vary()
    }

    fn url(&self, values: &Values) -> Result<Url, Failure> {
        let (mut url, query) = (self.address.render(values)?, self.query.render(values)?);
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        match url.as_str().len() > LONGEST_ADDRESS {
            true => Err(fails_on_item("url", format!("the address is longer than {LONGEST_ADDRESS} bytes"))),
            false => Ok(url),
        }
    }

    fn headers(&self, values: &Values) -> Result<HeaderMap, Failure> {
        let mut rendered = HeaderMap::new();
        for (name, text) in &self.headers {
            let value = text.render(values)?;
            let line = if text.varies() { one_line(&value) } else { value };
            let value = headers::value(name, line.trim());
            rendered.insert(name, value.map_err(|fault| Failure::Refused(Scope::Destination, fault))?);
        }
        Ok(rendered)
    }

    /// Finds a stored value that no header can hold, without a message.
    pub fn check_secret_headers(&self, secrets: &Revealed) -> Result<(), Failure> {
        for (name, text) in &self.headers {
            if let Text::Secret(secret) = text {
                headers::value(name, &secrets.text(secret)?)?;
            }
        }
        Ok(())
    }
}

/// Each run of line breaks and other control characters becomes a space.
fn one_line(text: &str) -> String {
    text.split(char::is_control).filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Secrets are added to `secrets`.
pub fn header_templates(
    written: BTreeMap<String, TextOrSecret>,
    caller: &Caller,
    secrets: &mut Vec<Secret>,
) -> Result<Vec<(HeaderName, Text)>, SettingError> {
    let mut templates = Vec::new();
    for (name, value) in written {
        let parsed = headers::name(&name, &[])?;
        if let TextOrSecret::Text(text) = &value {
            headers::check_written(&name, &parsed, &without_tags(text))?;
            caller.conceal_in_header(parsed.as_str(), &without_tags(text));
        }
        let text = Text::new(&["headers", &name], value, secrets)?;
        if parsed == HOST && text.varies() {
            return Err(SettingError::new(&format!("headers.{name}"), "the host cannot be a template"));
        }
        templates.push((parsed, text));
    }
    Ok(templates)
}
