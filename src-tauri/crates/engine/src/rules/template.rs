//! MiniJinja, bounded and checked, with an item as its context.

use std::io;

use jiff::tz::TimeZone;
use minijinja::value::Serde;
use minijinja::{Environment, ErrorKind, UndefinedBehavior, Value};

use super::lint::{Vocabulary, lint};
use super::{comparing, filters};
use crate::Item;

const NAME: &str = "template";
/// Instructions in one rendering. A digest of 500 items takes about a hundredth.
const FUEL: u64 = 1_000_000;
const MAX_OUTPUT: usize = 8 << 20;

#[derive(Debug, Clone)]
pub struct Template(Environment<'static>);

impl Template {
    pub fn compile(source: &str) -> Result<Self, String> {
        Self::with_vocabulary(source, &Vocabulary::default(), None)
    }

    pub(crate) fn with_vocabulary(
        source: &str,
        words: &Vocabulary,
        zone: Option<TimeZone>,
    ) -> Result<Self, String> {
        let mut env = environment(zone);
        // Where any field can occur, a mistyped one only shows when it is printed.
        if words.fields.is_none() {
            env.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        }
        env.add_template_owned(NAME, source.to_owned()).map_err(explain)?;
        let variables = env.get_template(NAME).map_err(explain)?.undeclared_variables(false);
        lint(&env, source, false, variables, words)?;
        Self::comparing(env, source)
    }

    /// Replaces the template as it was checked with the one that runs.
    fn comparing(mut env: Environment<'static>, source: &str) -> Result<Self, String> {
        let source = comparing::prepare(&mut env, source);
        env.add_template_owned(NAME, source).map_err(explain)?;
        Ok(Self(env))
    }

    pub fn render(&self, item: &Item) -> Result<String, String> {
        self.render_context(context(item, []))
    }

    /// Passes every interpolated value through `escape`.
    pub fn render_with(&self, item: &Item, escape: fn(&str) -> String) -> Result<String, String> {
        let mut escaping = self.clone();
        escaping.0.set_formatter(move |out, _, value| {
            let text = if value.is_none() { String::new() } else { value.to_string() };
            Ok(out.write_str(&escape(&text))?)
        });
        escaping.render(item)
    }

    pub(super) fn render_context(&self, context: Value) -> Result<String, String> {
        let mut output = Bounded(Vec::new());
        self.0
            .get_template(NAME)
            .and_then(|t| t.render_captured_to(context, &mut output))
            .map_err(explain)?;
        String::from_utf8(output.0).map_err(|error| error.to_string())
    }
}

/// A rule's `when`. A field that an item lacks is simply false.
#[derive(Debug, Clone)]
pub(super) struct Condition(Template);

impl Condition {
    pub fn compile(source: &str, words: &Vocabulary, zone: Option<TimeZone>) -> Result<Self, String> {
        let env = environment(zone);
        let variables = env.compile_expression(source).map_err(explain)?.undeclared_variables(false);
        lint(&env, source, true, variables, words)?;
        // As a template, because a compiled expression borrows its environment.
        Template::comparing(env, &format!("{{% if ({source}) %}}yes{{% endif %}}")).map(Self)
    }

    pub fn holds(&self, context: Value) -> Result<bool, String> {
        Ok(!self.0.render_context(context)?.is_empty())
    }
}

/// Missing strings are empty, so that `title | lower` works on every item.
pub(super) fn context<const N: usize>(item: &Item, extra: [(&'static str, Value); N]) -> Value {
    let content = &item.content;
    let text = |text: &Option<String>| Value::from(text.as_deref().unwrap_or_default());
    let fields = [
        ("id", Value::from(item.id.as_str())),
        ("source", Value::from(item.source.as_str())),
        ("sender", text(&content.sender)),
        ("title", text(&content.title)),
        ("text", text(&content.text)),
        ("url", text(&content.url)),
        ("time", text(&content.time.map(|time| time.to_string()))),
        ("received", Value::from(item.received.to_string())),
        ("attachments", Value::from(Serde(&content.attachments))),
        ("fields", Value::from(Serde(&content.fields))),
    ];
    Value::from_pairs(fields.into_iter().chain(extra))
}

fn environment(zone: Option<TimeZone>) -> Environment<'static> {
    let mut env = Environment::new();
    env.set_fuel(Some(FUEL));
    env.set_recursion_limit(100);
    env.set_debug(true);
    env.set_formatter(|out, _, value| match value.is_none() {
        true => Ok(()),
        false => Ok(write!(out, "{value}")?),
    });
    filters::register(&mut env, zone);
    env
}

fn explain(error: minijinja::Error) -> String {
    let place = error.template_source().zip(error.range()).and_then(|(source, range)| source.get(range));
    let what = match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => return format!("it takes more than {FUEL} steps"),
        (ErrorKind::WriteFailure, _) => return format!("its text is longer than {} MB", MAX_OUTPUT >> 20),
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
