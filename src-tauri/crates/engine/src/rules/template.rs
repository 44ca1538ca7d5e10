//! MiniJinja, bounded and checked, with an item as its context.

use std::io;

use jiff::tz::TimeZone;
use minijinja::machinery::{Token, tokenize};
use minijinja::{AutoEscape, Environment, ErrorKind, HtmlEscape, UndefinedBehavior};

use super::lint::{ANSWER_VARIABLES, Vocabulary, lint};
use super::subject::{AnswerForm, Subject};
use super::{comparing, filters};
use crate::Item;

const NAME: &str = "template";
/// Instructions in one rendering. A digest of 500 items takes about a hundredth.
const FUEL: u64 = 1_000_000;
const MAX_OUTPUT: usize = 8 << 20;

#[derive(Debug, Clone)]
pub struct Template {
    env: Environment<'static>,
    /// As it was written.
    source: String,
    /// The variables that it names. Only these are put in its context.
    variables: Vec<&'static str>,
    answer_form: AnswerForm,
}

/// What a template's output is for.
#[derive(Debug, Clone, Copy)]
pub(super) enum Purpose {
    Text,
    /// Values are escaped, unless the template marks them `safe`.
    Html,
    /// A value that tells items apart. A field that an item lacks is empty.
    Key,
}

impl Template {
    pub fn compile(source: &str) -> Result<Self, String> {
        Self::for_purpose(Purpose::Text, source, &Vocabulary::default(), &None)
    }

    pub(super) fn for_purpose(
        purpose: Purpose,
        source: &str,
        words: &Vocabulary,
        zone: &Option<TimeZone>,
    ) -> Result<Self, String> {
        let mut env = environment(zone);
        // Where any field can occur, a mistyped one only shows when it is printed.
        if words.fields.is_none() {
            env.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        }
        match purpose {
            Purpose::Text => {}
            Purpose::Html => escape_values_as_html(&mut env),
            Purpose::Key => env.set_undefined_behavior(UndefinedBehavior::Chainable),
        }
        env.add_template_owned(NAME, source.to_owned()).map_err(explain)?;
        let variables = env.get_template(NAME).map_err(explain)?.undeclared_variables(false);
        lint(&env, source, false, variables, words)?;
        Self::runnable(env, source, words, AnswerForm::AsGiven)
    }

    /// Checks `expression`, and compiles the template `source` that is made of it. A compiled expression
    /// could not be kept, since it borrows its environment.
    pub(super) fn for_expression(
        expression: &str,
        source: &str,
        words: &Vocabulary,
        zone: &Option<TimeZone>,
    ) -> Result<Self, String> {
        let env = environment(zone);
        let variables = env.compile_expression(expression).map_err(explain)?.undeclared_variables(false);
        lint(&env, expression, true, variables, words)?;
        Self::runnable(env, source, words, AnswerForm::Trimmed)
    }

    /// Replaces the template as it was checked with the one that runs.
    fn runnable(
        mut env: Environment<'static>,
        source: &str,
        words: &Vocabulary,
        answer_form: AnswerForm,
    ) -> Result<Self, String> {
        let variables = named_in(&env, source, words.variables());
        let prepared = comparing::prepare(&mut env, source);
        env.add_template_owned(NAME, prepared).map_err(explain)?;
        Ok(Self { env, source: source.to_owned(), variables, answer_form })
    }

    pub fn render(&self, item: &Item) -> Result<String, String> {
        self.render_subject(&Subject::new(item))
    }

    /// Passes every interpolated value through `escape`.
    pub fn render_with(&self, item: &Item, escape: fn(&str) -> String) -> Result<String, String> {
        self.escaping(escape).render(item)
    }

    /// The same template, which passes every interpolated value through `escape`.
    pub fn escaping(&self, escape: fn(&str) -> String) -> Self {
        let mut escaping = self.clone();
        escaping.env.set_formatter(move |out, _, value| {
            let text = if value.is_none() { String::new() } else { value.to_string() };
            Ok(out.write_str(&escape(&text))?)
        });
        escaping
    }

    /// The same template, in which the filter `name` changes nothing.
    pub fn ignoring_filter(mut self, name: &'static str) -> Self {
        self.env.add_filter(name, |value: minijinja::Value| value);
        self
    }

    pub(super) fn uses_answers(&self) -> bool {
        self.variables.iter().any(|variable| ANSWER_VARIABLES.contains(variable))
    }

    pub(super) fn is_constant(&self) -> bool {
        self.variables.is_empty()
    }

    pub(super) fn source(&self) -> &str {
        &self.source
    }

    pub(super) fn render_subject(&self, subject: &Subject) -> Result<String, String> {
        let (context, mut output) = (subject.context(&self.variables, self.answer_form), Bounded(Vec::new()));
        let template = self.env.get_template(NAME).map_err(explain)?;
        template.render_captured_to(context, &mut output).map_err(explain)?;
        String::from_utf8(output.0).map_err(|error| error.to_string())
    }
}

/// Those of `variables` that occur in `source`, other than as the field of something else.
fn named_in(env: &Environment, source: &str, mut variables: Vec<&'static str>) -> Vec<&'static str> {
    let tokens: Vec<Token> =
        tokenize(source, false, env.syntax().clone()).flatten().map(|(token, _)| token).collect();
    variables.retain(|variable| {
        tokens.windows(2).any(|pair| match pair {
            [Token::Dot, _] => false,
            [_, Token::Ident(name)] => name == variable,
            _ => false,
        })
    });
    variables
}

pub(super) fn environment(zone: &Option<TimeZone>) -> Environment<'static> {
    let mut env = Environment::new();
    env.set_fuel(Some(FUEL));
    env.set_recursion_limit(100);
    env.set_debug(true);
    env.set_formatter(|out, _, value| match value.is_none() {
        true => Ok(()),
        false => Ok(write!(out, "{value}")?),
    });
    filters::register(&mut env, zone.clone());
    env
}

fn escape_values_as_html(env: &mut Environment) {
    env.set_auto_escape_callback(|_| AutoEscape::Html);
    env.set_formatter(|out, state, value| {
        if value.is_none() {
            return Ok(());
        }
        if value.is_safe() || matches!(state.auto_escape(), AutoEscape::None) {
            return Ok(write!(out, "{value}")?);
        }
        // MiniJinja also escapes slashes, which HTML does not need and which hides links from simple readers.
        let escaped = HtmlEscape(&value.to_string()).to_string();
        Ok(out.write_str(&escaped.replace("&#x2f;", "/"))?)
    });
}

/// Whether rendering failed for the amount of work or output, so that a smaller digest may pass.
pub(crate) fn is_too_large(error: &str) -> bool {
    error.ends_with(&too_many_steps()) || error.ends_with(&too_long())
}

fn too_many_steps() -> String {
    format!("it takes more than {FUEL} steps")
}

fn too_long() -> String {
    format!("its text is longer than {} MB", MAX_OUTPUT >> 20)
}

pub(super) fn explain(error: minijinja::Error) -> String {
    let place = error.template_source().zip(error.range()).and_then(|(source, range)| source.get(range));
    let what = match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => return too_many_steps(),
        (ErrorKind::WriteFailure, _) => return too_long(),
        (ErrorKind::UndefinedError, _) => "the item has no such value".to_owned(),
        (kind, Some(detail)) => format!("{kind}: {detail}"),
        (kind, None) => kind.to_string(),
    };
    match place.map(comparing::as_written) {
        Some(place) if !place.trim().is_empty() => format!("{what}, at `{place}`"),
        _ => what,
    }
}

struct Bounded(Vec<u8>);

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_OUTPUT {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
