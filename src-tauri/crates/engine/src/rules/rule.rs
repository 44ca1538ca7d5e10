use jiff::tz::TimeZone;
use minijinja::Value;

use super::default_text::{digest_entry, headline, whole};
use super::lint::Vocabulary;
use super::template::{Condition, Template, context};
use crate::view::{Verdict, VerdictResult};
use crate::{Content, Cron, Item, RuleSpec, cron};

/// Where the item that stands for a digest keeps the gathered ones.
pub(crate) const DIGEST_FIELD: &str = "items";

#[derive(Debug, Clone)]
pub(crate) struct Rule {
    pub spec: RuleSpec,
    pub digest: Option<Cron>,
    when: Option<Condition>,
    text: Option<Template>,
}

impl Rule {
    /// An error names the key at fault.
    pub fn compile(spec: RuleSpec, fields: Vocabulary) -> Result<Self, (&'static str, String)> {
        let zone: Option<TimeZone> =
            spec.timezone.as_deref().map(cron::time_zone).transpose().map_err(|e| ("timezone", e))?;
        let words = Vocabulary { result: spec.via.is_some(), items: spec.digest.is_some(), ..fields.clone() };
        let when = spec.when.as_deref().map(|when| Condition::compile(when, &fields, zone.clone()));
        let text = spec.text.as_deref().map(|text| Template::with_vocabulary(text, &words, zone));
        let digest = spec.digest.as_deref().map(|digest| Cron::parse(digest, spec.timezone.as_deref()));
        Ok(Self {
            when: when.transpose().map_err(|e| ("when", e))?,
            text: text.transpose().map_err(|e| ("text", e))?,
            digest: digest.transpose().map_err(|e| ("digest", e))?,
            spec,
        })
    }

    /// The verdict and, on a match, the text for [`Self::first_stops`].
    pub fn judge(&self, item: &Item) -> (Verdict, Option<String>) {
        let matched = self.when.as_ref().map_or(Ok(true), |when| when.holds(context(item, [])));
        let text = matched.and_then(|matched| matched.then(|| self.first_text(item)).transpose());
        let (result, detail, text) = match text {
            Ok(Some(text)) => (VerdictResult::Matched, self.spec.when.clone(), Some(text)),
            Ok(None) => (VerdictResult::NotMatched, self.spec.when.clone(), None),
            Err(error) => (VerdictResult::Failed, Some(error), None),
        };
        (Verdict { rule: self.spec.name.clone(), result, detail }, text)
    }

    /// The destinations that a match goes to first.
    pub fn first_stops(&self) -> &[String] {
        self.spec.via.as_ref().map_or(&self.spec.to, std::slice::from_ref)
    }

    /// Whether a job's text can only be made after the job was queued.
    pub fn is_staged(&self) -> bool {
        self.spec.via.is_some() || self.digest.is_some()
    }

    fn first_text(&self, item: &Item) -> Result<String, String> {
        match (&self.digest, &self.spec.via) {
            (Some(_), _) => Ok(headline(&item.content)),
            (None, Some(via)) => self.text_for(via, item, None),
            (None, None) => self.message(item, None),
        }
    }

    /// `item` is the digest's own, if the rule gathers. `result` is the output of its `via`.
    pub fn text_for(&self, destination: &str, item: &Item, result: Option<&str>) -> Result<String, String> {
        match self.spec.via.as_deref() == Some(destination) {
            true => Ok(whole(&item.content)),
            false => self.message(item, result),
        }
    }

    pub fn message(&self, item: &Item, result: Option<&str>) -> Result<String, String> {
        let Some(template) = &self.text else {
            return Ok(result.map_or_else(|| headline(&item.content), str::to_owned));
        };
        let gathered = match (&self.digest, item.content.fields.get(DIGEST_FIELD)) {
            (Some(_), Some(items)) => serde::Deserialize::deserialize(items).map_err(|e| e.to_string())?,
            _ => Vec::<Item>::new(),
        };
        let items: Value = gathered.iter().map(|item| context(item, [])).collect();
        template.render_context(context(
            item,
            [("result", Value::from(result.unwrap_or_default())), ("items", items)],
        ))
    }
}

/// The content of the item that stands for a digest.
pub(crate) fn digest_content(rule: &str, items: &[Item]) -> Content {
    let entries: Vec<String> = items.iter().map(digest_entry).collect();
    Content {
        title: Some(format!("{rule}: {}", crate::wording::count(items.len() as u64, "item"))),
        text: Some(entries.join("\n\n")),
        fields: [(DIGEST_FIELD.to_owned(), serde_json::json!(items))].into_iter().collect(),
        ..Content::default()
    }
}
