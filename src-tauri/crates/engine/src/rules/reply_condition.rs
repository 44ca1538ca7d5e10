//! A condition on a web service's reply.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value};
use regex::{Captures, Regex};

use super::lint::{Vocabulary, expect, lint};
use super::template::{environment, explain};

const JSON: &str = "reply";
const TEXT: &str = "body";
const STATUS: &str = "status";

/// An expression that sees `reply` (the body as JSON), `body` (as a text) and `status`.
#[derive(Debug)]
pub struct ReplyCondition {
    env: Environment<'static>,
    source: String,
    variables: BTreeSet<String>,
}

impl ReplyCondition {
    pub fn compile(source: &str) -> Result<Self, String> {
        if source.trim_start().starts_with("{{") {
            return Err("it is a condition, so leave out {{ and }}".to_owned());
        }
        let mut env = environment(&None);
        // An error's reply lacks all of `reply.data.id`, and the condition must then be false.
        env.set_undefined_behavior(UndefinedBehavior::Chainable);
        // Otherwise `reply.id is not none` would hold for an error's reply, which has no `id` at all.
        env.add_test("none", |value: &Value| value.is_none() || value.is_undefined());
        let named =
            env.compile_expression_owned(source.to_owned()).map_err(explain)?.undeclared_variables(false);
        let variables = BTreeSet::from_iter(named);
        for name in variables.iter().filter(|name| env.globals().all(|(global, _)| global != *name)) {
            expect(name, &[JSON, TEXT, STATUS], "a part of the reply")?;
        }
        lint(&env, source, true, HashSet::new(), &Vocabulary::default())?;
        Ok(Self { env, source: with_tests_for_none(source), variables })
    }

    pub fn reads_json(&self) -> bool {
        self.variables.contains(JSON)
    }

    pub fn reads_text(&self) -> bool {
        self.variables.contains(TEXT)
    }

    pub fn holds(&self, status: u16, text: &str, json: &serde_json::Value) -> Result<bool, String> {
        let context =
            [(STATUS, Value::from(status)), (TEXT, Value::from(text)), (JSON, Value::from(Serde(json)))];
        let expression = self.env.compile_expression_owned(self.source.clone()).map_err(explain)?;
        Ok(expression.eval(Value::from_pairs(context)).map_err(explain)?.is_true())
    }
}

/// Turns `== none` and `!= none` into tests, which unlike comparisons can take a missing value for none.
fn with_tests_for_none(source: &str) -> String {
    static STRING_OR_COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:\\.|[^"])*"|'(?:\\.|[^'])*'|([=!])=\s*[nN]one\b"#).expect("a valid pattern")
    });
    let rewrite = |found: &Captures| match found.get(1).map(|sign| sign.as_str()) {
        Some("=") => " is none".to_owned(),
        Some(_) => " is not none".to_owned(),
        None => found[0].to_owned(),
    };
    STRING_OR_COMPARISON.replace_all(source, rewrite).into_owned()
}
