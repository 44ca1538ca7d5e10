use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use dom_query::Matcher;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Map;
use similar::{ChangeTag, TextDiff};
use waybill_engine::{Content, Fault, Source};

use super::change::{ChangeSource, Selector};
use super::html;
use super::signs::Signs;
use super::site::{self, Site};
use crate::download::{Downloaded, Location, Remote, Wanted};
use crate::http::Address;
use crate::markup;
use crate::{Context, Secret, SettingError, Settings};

const PAGE: Wanted = Wanted {
    noun: "page",
    media_types: "text/html, application/xhtml+xml, */*;q=0.8",
    remedy: "Open the address in a browser, and correct the source's `url` or `headers`.",
};
const WHOLE_PAGE: &str = "body";
/// After this the diff is still right, but may list more lines than it must.
const DIFF_TIME: Duration = Duration::from_secs(2);

/// Each change of a part of a web page. The page's scripts are not run.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Web page")]
pub struct PageSettings {
    /// The page to watch.
    #[schemars(title = "Address")]
    url: Address,
    /// A CSS selector, such as .price or #stock. Without one, all of the page's text is watched.
    #[schemars(title = "Part of the page")]
    select: Option<String>,
    /// Further request headers, such as Cookie. They are sent to this address's server alone.
    #[serde(default)]
    #[schemars(title = "Headers", extend("x-advanced" = true))]
    headers: BTreeMap<String, Secret>,
    /// Read the page even when it looks like a sign-in or error page.
    #[serde(default)]
    #[schemars(title = "Accept any page", extend("x-advanced" = true))]
    accept_any: bool,
}

impl Settings for PageSettings {
    type Connector = dyn Source;
    const TYPE: &'static str = "page";

    fn build(self, context: &Context) -> Result<Arc<dyn Source>, SettingError> {
        let written = self.select.as_deref().unwrap_or(WHOLE_PAGE).trim().to_owned();
        let matcher = Matcher::new(&written).map_err(|_| {
            let message =
                format!("\"{written}\" is not a CSS selector such as \".price\" or \"#stock span\"");
            SettingError::new("select", message)
        })?;
        let remote = Remote::new(&PAGE, Location::Open(self.url.0), self.headers, context)?;
        let site = Site::new(remote, &[&written], self.accept_any);
        Ok(Arc::new(ChangeSource { site, selector: CssSelector { written, matcher } }))
    }
}

#[derive(Clone)]
struct CssSelector {
    written: String,
    matcher: Matcher,
}

impl CssSelector {
    /// `None` if nothing matches. The error is a clause that says why the page cannot be read.
    fn text(&self, downloaded: &Downloaded, signs: &mut Signs) -> Result<Option<String>, &'static str> {
        let (body, content_type) = (&downloaded.reply.body, downloaded.content_type().to_ascii_lowercase());
        let source = markup::decode_page(body, &content_type);
        if !content_type.contains("html") {
            if source.contains('\0') || source.starts_with("%PDF-") {
                return Err("it is neither HTML nor text, but a file such as a picture or a PDF");
            }
            // Some servers call their HTML plain text.
            let is_plain = content_type.starts_with("text/plain") && !source.trim_start().starts_with('<');
            if is_plain && self.written == WHOLE_PAGE {
                return Ok(Some(markup::joined(source.lines().filter_map(markup::one_line), '\n')));
            }
        }
        let page = html::parse(&source)?;
        html::note_signs(&page, signs);
        Ok(html::selected_text(&page, &self.matcher))
    }
}

impl Selector for CssSelector {
    const FIELDS: &'static [&'static str] = &["before", "diff"];
    const UNTESTED: &'static str = "That a browser shows the same, since the page's scripts are not run.";

    fn select(&self, downloaded: &Downloaded, signs: &mut Signs) -> Result<String, Fault> {
        let host = site::host(&downloaded.at);
        let selected = self
            .text(downloaded, signs)
            .map_err(|why| Fault::setup(format!("The page at {host} cannot be read: {why}"), PAGE.remedy))?;
        let lacks = |what: &str| {
            let remedy = "Look at the page's source, since Waybill runs no scripts, and correct `select`.";
            Fault::setup(format!("The selector \"{}\" matches {what} at {host}", self.written), remedy)
        };
        let text = selected.ok_or_else(|| lacks("nothing"))?;
        signs.note_selection(&text);
        if self.written == WHOLE_PAGE {
            signs.note_whole_page(&text);
        }
        if text.is_empty() { Err(lacks("nothing with any text")) } else { Ok(text) }
    }

    fn describe(before: Option<&str>, now: &str) -> Content {
        let fields = before.map(|before| [("before", before.to_owned()), ("diff", diff(before, now))]);
        let fields = fields.into_iter().flatten().map(|(name, text)| (name.to_owned(), text.into()));
        Content { text: Some(now.to_owned()), fields: Map::from_iter(fields), ..Content::default() }
    }
}

/// The lines that went and came, each after a `-` or a `+`.
fn diff(before: &str, now: &str) -> String {
    let (before, now) = (format!("{before}\n"), format!("{now}\n"));
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(before.as_str(), now.as_str());
    let line = |change: similar::Change<&str>| match change.tag() {
        ChangeTag::Equal => None,
        ChangeTag::Delete => Some(format!("- {}", change.value())),
        ChangeTag::Insert => Some(format!("+ {}", change.value())),
    };
    diff.iter_all_changes().filter_map(line).collect::<String>().trim_end().to_owned()
}
