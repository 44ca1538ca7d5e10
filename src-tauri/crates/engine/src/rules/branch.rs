//! One way that a rule's match can take, and the message that it sends.

use std::sync::Arc;

use jiff::tz::TimeZone;

use super::condition::{Condition, Finding};
use super::default_text::headline;
use super::file_pattern::FilePattern;
use super::rule::optional;
use super::template::{Purpose, Template};
use super::{Attach, BranchDefinition, Flaw, RuleDefinition, Subject, Vocabulary, script_links};
use crate::{Attachment, Item};

#[derive(Debug, Clone)]
pub(crate) struct Branch {
    /// Counted from 1. `None` for the only branch of a rule without `then`.
    pub number: Option<u32>,
    pub to: Vec<String>,
    pub approve: bool,
    when: Option<Arc<Condition>>,
    templates: MessageTemplates,
}

/// A message as a rule made it.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Rendered {
    pub text: String,
    /// One line, and never blank.
    pub title: Option<String>,
    pub html: Option<String>,
    /// Positions in the item's attachments.
    pub files: Vec<usize>,
}

impl Branch {
    pub(super) fn new(
        number: Option<u32>,
        when: Option<Condition>,
        to: Vec<String>,
        approve: bool,
        templates: MessageTemplates,
    ) -> Self {
        Self { number, to, approve, when: when.map(Arc::new), templates }
    }

    pub fn holds(&self, subject: &Subject) -> Result<bool, String> {
        let Some(when) = &self.when else { return Ok(true) };
        let in_branch = |error| format!("`when` of branch {}: {error}", self.number.unwrap_or(1));
        Ok(when.evaluate(subject).map_err(in_branch)? == Finding::Holds)
    }

    /// Without a `text`, the message is the last answer, or else the item's default text.
    pub fn message(&self, subject: &Subject) -> Result<Rendered, String> {
        self.message_with(subject, |template| template.render_subject(subject))
    }

    /// Whether its `when` looks at what a step has answered.
    pub fn depends_on_answers(&self) -> bool {
        self.when.as_ref().is_some_and(|when| when.uses_answers())
    }

    /// The message for a subject whose answers are only placeholders. A template that cannot work with those,
    /// such as one that reads an answer as JSON, is given as it was written.
    pub fn preview_message(&self, subject: &Subject) -> Result<Rendered, String> {
        self.message_with(subject, |template| match template.render_subject(subject) {
            Err(_) if template.uses_answers() => Ok(template.source().to_owned()),
            rendered => rendered,
        })
    }

    fn message_with(
        &self,
        subject: &Subject,
        render: impl Fn(&Template) -> Result<String, String>,
    ) -> Result<Rendered, String> {
        let MessageTemplates { text, title, html, .. } = &self.templates;
        let text = match (text, subject.last_answer()) {
            (Some(template), _) => render(template)?,
            (None, Some(answer)) => answer.to_owned(),
            (None, None) => headline(&subject.item().content),
        };
        let title = title.as_deref().map(&render).transpose().map_err(|error| format!("`title`: {error}"))?;
        let html = html.as_deref().map(&render).transpose().map_err(|error| format!("`html`: {error}"))?;
        Ok(Rendered {
            text,
            title: title.as_deref().map(one_line).filter(|title| !title.is_empty()),
            html: html.as_deref().map(script_links::remove).filter(|html| !html.trim().is_empty()),
            files: self.files(subject.item()),
        })
    }

    /// Whether its `attach` names some of the files and not all.
    pub fn selects_files(&self) -> bool {
        matches!(self.templates.files, Files::Matching(_))
    }

    pub(super) fn files(&self, item: &Item) -> Vec<usize> {
        self.templates.files(item)
    }
}

/// A title goes into headers, where a line break would start another one.
fn one_line(text: &str) -> String {
    let is_break = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    text.split(is_break).map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The keys that make a message. A branch shares those that it does not replace with its rule.
#[derive(Debug, Clone, Default)]
pub(super) struct MessageTemplates {
    text: Option<Arc<Template>>,
    title: Option<Arc<Template>>,
    html: Option<Arc<Template>>,
    files: Files,
}

#[derive(Debug, Clone, Default)]
enum Files {
    #[default]
    None,
    All,
    Matching(FilePattern),
}

impl MessageTemplates {
    pub fn files(&self, item: &Item) -> Vec<usize> {
        let is_wanted = |file: &Attachment| match &self.files {
            Files::None => false,
            Files::All => true,
            Files::Matching(pattern) => {
                pattern.fits(&file.name, file.media_type.as_deref().unwrap_or_default())
            }
        };
        let attachments = item.content.attachments.iter().enumerate();
        attachments.filter(|(_, file)| is_wanted(file)).map(|(position, _)| position).collect()
    }

    pub fn of_rule(rule: &RuleDefinition, words: &Vocabulary, zone: &Option<TimeZone>) -> Result<Self, Flaw> {
        let own_keys = BranchDefinition {
            text: rule.text.clone(),
            title: rule.title.clone(),
            html: rule.html.clone(),
            attach: rule.attach.clone(),
            ..BranchDefinition::default()
        };
        Self::default().replaced_by(&own_keys, words, zone)
    }

    pub fn replaced_by(
        &self,
        branch: &BranchDefinition,
        words: &Vocabulary,
        zone: &Option<TimeZone>,
    ) -> Result<Self, Flaw> {
        let compile = |key, source, purpose| {
            optional(key, source, |source| Template::for_purpose(purpose, source, words, zone).map(Arc::new))
        };
        Ok(Self {
            text: compile("text", &branch.text, Purpose::Text)?.or_else(|| self.text.clone()),
            title: compile("title", &branch.title, Purpose::Text)?.or_else(|| self.title.clone()),
            html: compile("html", &branch.html, Purpose::Html)?.or_else(|| self.html.clone()),
            files: match &branch.attach {
                None => self.files.clone(),
                Some(Attach::All(false)) => Files::None,
                Some(Attach::All(true)) => Files::All,
                Some(Attach::Matching(glob)) if glob.trim().is_empty() => {
                    return Err((
                        "attach",
                        "the pattern is empty; write true, or one such as \"*.pdf\"".into(),
                    ));
                }
                Some(Attach::Matching(word)) if word.to_lowercase().parse::<bool>().is_ok() => {
                    return Err((
                        "attach",
                        format!("\"{word}\" would be a file's name; write it without quotes"),
                    ));
                }
                Some(Attach::Matching(glob)) => {
                    Files::Matching(FilePattern::new(glob).map_err(|why| ("attach", why))?)
                }
            },
        })
    }
}
