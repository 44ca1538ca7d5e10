//! Makes a rule compare texts in one [`Spelling`], while it prints them as they were written.
//!
//! MiniJinja has no hook for `==` and `in`. So the source is rewritten: after each `if`, literals are
//! respelled, and variables pass through a function that respells them.

use minijinja::machinery::{Token, tokenize};
use minijinja::value::ValueKind;
use minijinja::{Environment, State, Value, tests};

use super::lint::literal;
use super::spelling::{Spelling, composed};
use super::text_cache::Form;

const RESPELL: &str = "_respelled";
const COMPOSE: &str = "_composed";
/// Names that are no variables of the item.
const KEYWORDS: [&str; 9] = ["and", "elif", "else", "if", "in", "is", "loop", "not", "or"];
/// Filters that look for their first argument in a text, and give the rest of it.
const CUTTING: [&str; 2] = ["replace", "split"];

/// Gives the source to compile in place of `source`, which is a valid template.
pub(super) fn prepare(env: &mut Environment<'static>, source: &str) -> String {
    let spelling = Spelling::of_rule(source);
    env.add_function(RESPELL, move |state: &State, value: &Value| match value.kind() {
        ValueKind::String => Form::Respelled(spelling).of(state, value),
        _ => spelling.value(value),
    });
    env.add_filter(COMPOSE, |value: &Value| Spelling::WrittenDomains.value(value));
    add_tests(env, spelling);
    rewritten(env, source, spelling)
}

/// Takes the rewriting out of a piece of source that an error quotes.
pub(super) fn as_written(place: &str) -> String {
    let place = place.replace(&format!("{COMPOSE} | "), "");
    let call = format!("{RESPELL}(");
    let mut pieces = place.split(&call);
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |all, piece| all + &piece.replacen(')', "", 1))
}

/// These also compare outside an `if`, as in `selectattr('name', 'eq', 'Café')`.
fn add_tests(env: &mut Environment<'static>, spelling: Spelling) {
    for name in ["eq", "equalto", "=="] {
        env.add_test(name, move |one: &Value, other: &Value| spelling.value(one) == spelling.value(other));
    }
    for name in ["ne", "!="] {
        env.add_test(name, move |one: &Value, other: &Value| spelling.value(one) != spelling.value(other));
    }
    env.add_test("in", move |state: &State, one: &Value, all: &Value| {
        tests::is_in(state, &spelling.value(one), &spelling.value(all))
    });
    env.add_test("startingwith", move |text: String, start: String| {
        spelling.text(&text).starts_with(&*spelling.text(&start))
    });
    env.add_test("endingwith", move |text: String, end: String| {
        spelling.text(&text).ends_with(&*spelling.text(&end))
    });
}

fn rewritten(env: &Environment, source: &str, spelling: Spelling) -> String {
    let (tokens, spans): (Vec<_>, Vec<_>) = tokenize(source, false, env.syntax().clone()).flatten().unzip();
    let (mut rewritten, mut read, mut conditions) = (String::new(), 0, Conditions::default());
    for (at, span) in spans.iter().enumerate() {
        let (before, after) = (&tokens[..at], &tokens[at + 1..]);
        // A field can be called "if".
        if matches!(before, [.., Token::Dot]) {
            continue;
        }
        let is_compared = conditions.step(&tokens[at]);
        let replacement = match (&tokens[at], literal(&tokens[at])) {
            (_, Some(text)) if is_compared => quoted(text, &spelling.text(text)),
            (_, Some(text)) if before.len() >= 3 && cuts_at_accent(&tokens[at - 3..]) => {
                quoted(text, &composed(text))
            }
            (Token::Ident(name), _) if is_compared && is_variable(before, name, after) => {
                Some(format!("{RESPELL}({name})"))
            }
            (Token::Ident(name), _) if at > 0 && cuts_at_accent(&tokens[at - 1..]) => {
                Some(format!("{COMPOSE} | {name}"))
            }
            _ => None,
        };
        if let Some(replacement) = replacement {
            rewritten.extend([&source[read..span.start_offset as usize], &replacement]);
            read = span.end_offset as usize;
        }
    }
    rewritten + &source[read..]
}

/// `None` if the literal can stay as it is.
fn quoted(written: &str, respelled: &str) -> Option<String> {
    (written != respelled).then(|| serde_json::Value::from(respelled).to_string())
}

fn is_variable(before: &[Token], name: &str, after: &[Token]) -> bool {
    let is_filter_or_test = matches!(
        before,
        [.., Token::Pipe | Token::Ident("is")] | [.., Token::Ident("is"), Token::Ident("not")]
    );
    let is_function_or_parameter = matches!(after, [Token::ParenOpen | Token::Assign, ..]);
    let ends_loop_head = name == "recursive" && matches!(after, [Token::BlockEnd, ..]);
    !(KEYWORDS.contains(&name) || is_filter_or_test || is_function_or_parameter || ends_loop_head)
}

/// Such as `| replace('é'`, which can only find its text in one spelling.
fn cuts_at_accent(tokens: &[Token]) -> bool {
    matches!(tokens, [Token::Pipe, Token::Ident(name), Token::ParenOpen, first, ..]
        if CUTTING.contains(name) && literal(first).is_some_and(|text| !text.is_ascii()))
}

/// Follows which tokens belong to the condition of an `if`.
#[derive(Default)]
struct Conditions {
    /// Of brackets.
    depth: usize,
    /// The depth at which each unfinished condition began.
    open: Vec<usize>,
}

impl Conditions {
    /// Says whether the next token is within a condition.
    fn step(&mut self, token: &Token) -> bool {
        let depth = self.depth;
        match token {
            Token::Ident("if" | "elif") => self.open.push(depth),
            Token::Ident("else") | Token::Comma | Token::Colon => {
                _ = self.open.pop_if(|start| *start == depth)
            }
            Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => self.depth += 1,
            Token::ParenClose | Token::BracketClose | Token::BraceClose => {
                self.open.retain(|start| *start < depth);
                self.depth = depth.saturating_sub(1);
            }
            Token::BlockEnd | Token::VariableEnd => self.open.clear(),
            _ => {}
        }
        !self.open.is_empty()
    }
}
