//! A request's address, in which no value can choose the server or leave its own place.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use url::{Position, Url};
use waybill_engine::Template;

use super::text::{self, Values, fails_on_item};
use crate::http::{Caller, Failure, parse_url};
use crate::template_text::{first_tag, without_tags};
use crate::{Secret, SettingError, TextOrSecret};

const KEY: &str = "url";

/// All but the unreserved characters of RFC 3986, so that one escaping serves the path, query and fragment.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Stands before each value while the address is checked. A value's own is escaped.
const VALUE_MARK: char = '\u{1}';

pub enum Address {
    Fixed(Url),
    Stored(Secret),
    /// `start` is what stands before the first tag.
    Template {
        start: Url,
        template: Box<Template>,
    },
}

impl Address {
    pub fn new(written: TextOrSecret, caller: &Caller) -> Result<Self, SettingError> {
        let text = match written {
            TextOrSecret::Secret(secret) => return Ok(Self::Stored(secret)),
            TextOrSecret::Text(text) => text,
        };
        if let Ok(fixed) = parse_url(&without_tags(&text)) {
            caller.conceal_in_url(&fixed);
        }
        let error = |message| SettingError::new(KEY, message);
        let Some(tag) = first_tag(&text) else { return parse_url(&text).map(Self::Fixed).map_err(error) };
        let start = settled_start(&text[..tag]).map_err(error)?;
        // People add `urlencode` from habit, and a value must not be escaped twice.
        let template = text::compile(&[KEY], text.trim())?.ignoring_filter("urlencode").escaping(escape);
        Ok(Self::Template { start, template: Box::new(template) })
    }

    pub fn varies(&self) -> bool {
        matches!(self, Self::Template { .. })
    }

    /// As much of the address as is the same for every message.
    pub async fn reveal(&self, caller: &Caller) -> Result<Url, Failure> {
        match self {
            Self::Fixed(url) | Self::Template { start: url, .. } => Ok(url.clone()),
            Self::Stored(secret) => caller.reveal_url(secret).await,
        }
    }

    pub fn render(&self, values: &Values) -> Result<Url, Failure> {
        let Self::Template { template, .. } = self else { return Ok(values.secrets.address.clone()) };
        let marked = template.render_message(values.item, values.message);
        marked.and_then(|marked| checked(&marked)).map_err(|error| fails_on_item(KEY, error))
    }
}

/// Parses the text before the first tag, provided that nothing after it can still belong to the server's name.
fn settled_start(start: &str) -> Result<Url, String> {
    let server = |url: &Url| url[..Position::BeforePath].to_owned();
    match (parse_url(start), parse_url(&format!("{start}a"))) {
        (Ok(start), Ok(longer)) if server(&start) == server(&longer) => Ok(start),
        _ => Err("the scheme, host and port cannot be templates; write them out, as in \
                  https://example.org/lists/{{ fields.list }}"
            .to_owned()),
    }
}

fn escape(value: &str) -> String {
    format!("{VALUE_MARK}{}", utf8_percent_encode(value, ESCAPED))
}

/// No escaping protects an empty segment, `.` or `..`: clients and servers read `%2E%2E` as `..` too.
fn checked(marked: &str) -> Result<Url, String> {
    let path = marked.split(['?', '#']).next().unwrap_or_default();
    for segment in path.split(['/', '\\']).filter(|segment| segment.contains(VALUE_MARK)) {
        let what = match &*percent_decode_str(&segment.replace(VALUE_MARK, "")).decode_utf8_lossy() {
            "" => "empty",
            "." | ".." => "only dots",
            _ => continue,
        };
        return Err(format!("a value in the path is {what}, so the request would go to another place"));
    }
    parse_url(&marked.replace(VALUE_MARK, ""))
}
