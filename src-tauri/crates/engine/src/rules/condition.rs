//! The `when` of a rule or a branch.

use jiff::tz::TimeZone;
use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;

use super::template::Template;
use super::{Subject, Vocabulary};

/// A field that an item lacks is simply false.
#[derive(Debug)]
pub(super) struct Condition {
    /// The parts of a top-level `and`, or else the whole condition.
    parts: Vec<String>,
    /// Prints the position of the first part that does not hold, and nothing if all do.
    template: Template,
}

#[derive(Debug, PartialEq)]
pub(super) enum Finding<'a> {
    Holds,
    /// `part` is `None` for a condition that has only one.
    Fails {
        part: Option<&'a str>,
    },
}

impl Condition {
    pub fn compile(source: &str, words: &Vocabulary, zone: &Option<TimeZone>) -> Result<Self, String> {
        let parts = and_parts(source);
        let mut chain = String::new();
        for (position, part) in parts.iter().enumerate() {
            let keyword = if position == 0 { "if" } else { "elif" };
            chain += &format!("{{% {keyword} not ({part}) %}}{position}");
        }
        let template = Template::for_expression(source, &(chain + "{% endif %}"), words, zone)?;
        Ok(Self { parts: parts.into_iter().map(str::to_owned).collect(), template })
    }

    pub fn uses_answers(&self) -> bool {
        self.template.uses_answers()
    }

    pub fn evaluate(&self, subject: &Subject) -> Result<Finding<'_>, String> {
        let Ok(position) = self.template.render_subject(subject)?.parse::<usize>() else {
            return Ok(Finding::Holds);
        };
        let part = self.parts.get(position).filter(|_| self.parts.len() > 1);
        Ok(Finding::Fails { part: part.map(String::as_str) })
    }
}

fn and_parts(source: &str) -> Vec<&str> {
    let (mut parts, mut start, mut depth, mut is_after_dot) = (Vec::new(), 0, 0, false);
    for (token, span) in tokenize(source, true, SyntaxConfig::default()).flatten() {
        match token {
            Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => depth += 1,
            Token::ParenClose | Token::BracketClose | Token::BraceClose => depth -= 1,
            // A field can be called "and".
            _ if depth > 0 || is_after_dot => {}
            // These bind more loosely than `and`, so the condition can hold although a part does not.
            Token::Ident("or" | "if") => return vec![source],
            Token::Ident("and") => {
                parts.push(source[start..span.start_offset as usize].trim());
                start = span.end_offset as usize;
            }
            _ => {}
        }
        is_after_dot = matches!(token, Token::Dot);
    }
    parts.push(source[start..].trim());
    parts
}
