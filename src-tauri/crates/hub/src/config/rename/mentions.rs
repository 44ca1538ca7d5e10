//! Where a condition or template names a source, as in `source == 'NAME'`, or a step, as in `results.NAME`.

use regex::{Captures, Regex, escape};
use waybill_engine::view::v2::NameKind;

use crate::RequestError;

#[derive(Clone, Copy)]
pub enum Syntax {
    /// All of it is code.
    Expression,
    /// Only what stands in `{{ }}` and `{% %}` is code.
    Template,
}

pub struct Mentions {
    tags: Regex,
    /// Each matches one use of the name, and captures the part to replace as `name`.
    uses: Vec<Regex>,
    /// Matches code that may use the name in some other way.
    doubtful: Option<Regex>,
    new: String,
}

impl Mentions {
    pub fn new(kind: NameKind, old: &str, new: &str) -> Result<Self, RequestError> {
        let old = escape(old);
        // The last form is how a TOML string in double quotes spells the one before.
        let quoted = format!(r#"'{old}'|"{old}"|\\"{old}\\""#);
        // Not `fields.source`, which is a value of the item's own.
        let (start, source) = (r"(?:^|[^.\w])", r"(?:item\.)?source\b");
        let (uses, doubtful) = match kind {
            NameKind::Source => (
                vec![
                    format!(r"{start}{source}\s*[=!]=\s*(?<name>{quoted})"),
                    format!(r"(?<name>{quoted})\s*[=!]=\s*{source}"),
                    format!(r"{start}{source}\s+(?:not\s+)?in\s*[\[(][^\])]*?(?<name>{quoted})"),
                ],
                Some(format!(r"(?s)\bsource\b.*(?:{quoted})|(?:{quoted}).*\bsource\b")),
            ),
            NameKind::Destination => {
                let mut uses = vec![format!(r"{start}results\s*\[\s*(?<name>{quoted})\s*\]")];
                // `results.a-b` is a subtraction, and names no step "a-b".
                if is_identifier(&old) {
                    uses.push(format!(r"{start}results(?<name>\.{old})\b"));
                }
                (uses, Some(format!(r"(?s)\bresults\b.*(?:{quoted})|(?:{quoted}).*\bresults\b")))
            }
            NameKind::Rule => (Vec::new(), None),
        };
        let compile =
            |pattern: &str| Regex::new(pattern).map_err(|_| RequestError::invalid("the name is too long"));
        Ok(Self {
            tags: compile(r"(?s)\{\{.*?\}\}|\{%.*?%\}")?,
            uses: uses.iter().map(|pattern| compile(pattern)).collect::<Result<_, _>>()?,
            doubtful: doubtful.as_deref().map(compile).transpose()?,
            new: new.to_owned(),
        })
    }

    pub fn rewrite(&self, text: &str, syntax: Syntax) -> String {
        match syntax {
            Syntax::Expression => self.rewrite_code(text),
            Syntax::Template => {
                self.tags.replace_all(text, |tag: &Captures| self.rewrite_code(&tag[0])).into()
            }
        }
    }

    /// Whether the old name is left in code that could mean it, after the known uses are rewritten.
    pub fn is_doubtful(&self, text: &str, syntax: Syntax) -> bool {
        let Some(doubtful) = &self.doubtful else { return false };
        let text = self.rewrite(text, syntax);
        match syntax {
            Syntax::Expression => doubtful.is_match(&text),
            Syntax::Template => self.tags.find_iter(&text).any(|tag| doubtful.is_match(tag.as_str())),
        }
    }

    fn rewrite_code(&self, code: &str) -> String {
        let mut code = code.to_owned();
        for usage in &self.uses {
            let found = usage.captures_iter(&code).filter_map(|found| found.name("name"));
            let spans: Vec<_> = found.map(|name| name.range()).collect();
            for span in spans.into_iter().rev() {
                let spelling = self.spell_like(&code[span.clone()]);
                code.replace_range(span, &spelling);
            }
        }
        code
    }

    /// The new name as `.name`, `'name'` or `"name"`, whichever `written` is.
    fn spell_like(&self, written: &str) -> String {
        let quoted = |quote: char| {
            let escaped = self.new.replace('\\', r"\\").replace(quote, &format!(r"\{quote}"));
            format!("{quote}{escaped}{quote}")
        };
        match written.chars().next() {
            Some('.') if is_identifier(&self.new) => format!(".{}", self.new),
            Some('.') => format!("[{}]", quoted('\'')),
            Some('"') => quoted('"'),
            Some('\\') => quoted('"').replace('"', "\\\""),
            _ => quoted('\''),
        }
    }
}

fn is_identifier(name: &str) -> bool {
    !name.starts_with(|first: char| first.is_ascii_digit())
        && name.chars().all(|each| each.is_ascii_alphanumeric() || each == '_')
}
