//! Finds the mistakes that MiniJinja would only meet at run time, or would pass over in silence.

use std::collections::{BTreeSet, HashSet};

use minijinja::machinery::{Token, tokenize};
use minijinja::{Environment, ErrorKind, Value};

use super::subject::ITEM_VARIABLES;

pub(super) const ANSWER_VARIABLES: [&str; 2] = ["result", "results"];
const ATTACHMENT: [&str; 3] = ["name", "type", "size"];
/// Their first argument is a pattern, a date or a format, which can be tried in advance.
const TRIED: [&str; 5] = ["matches", "before", "after", "date", "number"];

/// The names that a template or a condition may use.
#[derive(Debug, Clone, Default)]
pub(crate) struct Vocabulary {
    /// What the rule's sources put in `fields`. `None` when anything can occur.
    pub fields: Option<BTreeSet<&'static str>>,
    /// The steps whose answers are `result` and `results`.
    pub steps: Vec<String>,
    /// It is about a digest, so it has `items`.
    pub items: bool,
    /// It is in a destination's settings, so it has `message`, and any steps may have run before.
    pub message: bool,
    /// It names one file, so it has `file`.
    pub file: bool,
}

impl Vocabulary {
    pub(super) fn variables(&self) -> Vec<&'static str> {
        let answers = ANSWER_VARIABLES.into_iter().filter(|_| self.has_answers());
        let others =
            [self.items.then_some("items"), self.message.then_some("message"), self.file.then_some("file")];
        ITEM_VARIABLES.into_iter().chain(answers).chain(others.into_iter().flatten()).collect()
    }

    fn has_answers(&self) -> bool {
        self.message || !self.steps.is_empty()
    }
}

/// `variables` are those that `source` uses and does not set itself.
pub(super) fn lint(
    env: &Environment,
    source: &str,
    is_expression: bool,
    variables: HashSet<String>,
    vocabulary: &Vocabulary,
) -> Result<(), String> {
    let known = vocabulary.variables();
    for name in BTreeSet::from_iter(&variables) {
        if ANSWER_VARIABLES.contains(&name.as_str()) && !vocabulary.has_answers() {
            return Err(format!(
                "`{name}` is not a field of the item but a step's answer, which only the message and the \
                 branches of a rule with `via` can use"
            ));
        }
        if env.globals().all(|(global, _)| global != name) {
            expect(name, &known, "a field of the item")?;
        }
    }
    let tokens: Vec<Token> =
        tokenize(source, is_expression, env.syntax().clone()).flatten().map(|(token, _)| token).collect();
    for at in 0..tokens.len() {
        check_call(env, &tokens[at..])?;
        let Some((owner, name)) = attribute(&tokens[at..]) else { continue };
        let is_nested = matches!(tokens[..at].last(), Some(Token::Dot));
        match owner {
            "results" if !is_nested && !vocabulary.message && variables.contains(owner) => {
                let steps: Vec<&str> = vocabulary.steps.iter().map(String::as_str).collect();
                expect(name, &steps, "a step of this rule")?;
            }
            // Such a condition would never hold. In a text it is let pass, as it always was.
            "result" if !is_nested && is_expression => {
                return Err(format!("`result` is a text; for JSON, write `(result | fromjson).{name}`"));
            }
            _ => check_attribute(&tokens[..at], owner, name, vocabulary)?,
        }
    }
    Ok(())
}

pub(super) fn expect(name: &str, known: &[&str], what: &str) -> Result<(), String> {
    match known {
        _ if known.contains(&name) => Ok(()),
        [] => Err(format!("`{name}` is not {what}, which has none")),
        _ => Err(format!("`{name}` is not {what}; there are {}", known.join(", "))),
    }
}

pub(super) fn literal<'a>(token: &'a Token) -> Option<&'a str> {
    match token {
        Token::Str(text) => Some(text),
        Token::String(text) => Some(text),
        _ => None,
    }
}

fn check_call(env: &Environment, tokens: &[Token]) -> Result<(), String> {
    let (name, rest, is_filter) = match tokens {
        [Token::Pipe, Token::Ident("fromjson"), Token::Dot, ..] => {
            return Err("a field of `fromjson` needs brackets, as in `(result | fromjson).name`".to_owned());
        }
        [Token::Pipe, Token::Ident(name), rest @ ..] => (*name, rest, true),
        [Token::Ident("is"), Token::Ident("not"), Token::Ident(name), rest @ ..]
        | [Token::Ident("is"), Token::Ident(name), rest @ ..] => (*name, rest, false),
        [owner, Token::Dot, Token::Ident(name), Token::ParenOpen, ..]
            if !matches!(owner, Token::Ident("loop")) =>
        {
            return Err(format!(
                "there are no methods such as `.{name}()`; use a filter, as in `title | lower`"
            ));
        }
        _ => return Ok(()),
    };
    let argument = match rest {
        [Token::ParenOpen, first, Token::ParenClose, ..] if TRIED.contains(&name) => literal(first),
        _ => None,
    };
    let sample = if name == "number" { Value::from(0) } else { Value::from("") };
    let arguments = argument.map(|text| vec![sample, Value::from(text)]).unwrap_or_default();
    let mut state = env.empty_state();
    let tried = match is_filter {
        true => state.apply_filter(name, &arguments).err(),
        false => state.perform_test(name, &arguments).err(),
    };
    match tried {
        Some(error) if error.kind() == ErrorKind::UnknownFilter => {
            Err(format!("there is no filter `{name}`"))
        }
        Some(error) if error.kind() == ErrorKind::UnknownTest => Err(format!("there is no test `{name}`")),
        Some(error) if argument.is_some() => Err(error.detail().unwrap_or(name).to_owned()),
        _ => Ok(()),
    }
}

/// The two names, if the tokens start with `owner.name` or `owner['name']`.
fn attribute<'a>(tokens: &'a [Token]) -> Option<(&'a str, &'a str)> {
    match tokens {
        [Token::Ident(owner), Token::Dot, Token::Ident(name), ..] => Some((owner, name)),
        [Token::Ident(owner), Token::BracketOpen, key, Token::BracketClose, ..] => {
            Some((owner, literal(key)?))
        }
        _ => None,
    }
}

fn check_attribute(before: &[Token], owner: &str, name: &str, vocabulary: &Vocabulary) -> Result<(), String> {
    let is_nested = matches!(before.last(), Some(Token::Dot));
    match (owner, looped_over(before, owner), &vocabulary.fields) {
        ("fields", _, Some(fields)) => {
            expect(name, &Vec::from_iter(fields.clone()), "in `fields` of this source")
        }
        _ if is_nested => Ok(()),
        ("message", None, _) if vocabulary.message => {
            expect(name, &["text", "title", "html"], "a part of the message")
        }
        ("file", None, _) if vocabulary.file => expect(name, &["name", "stem"], "a part of the file's name"),
        (_, Some("items"), _) => expect(name, &ITEM_VARIABLES, "a field of the item"),
        (_, Some("attachments"), _) => expect(name, &ATTACHMENT, "a field of an attachment"),
        (_, None, _) if owner != "fields" && ITEM_VARIABLES.contains(&owner) => {
            expect(name, &[], &format!("a field of `{owner}`"))
        }
        _ => Ok(()),
    }
}

/// The list in the nearest `for variable in list`. Empty if a filter may have changed its shape.
fn looped_over<'a>(before: &[Token<'a>], variable: &str) -> Option<&'a str> {
    before.windows(5).rev().find_map(|window| match window {
        [Token::Ident("for"), Token::Ident(name), Token::Ident("in"), list, next] if *name == variable => {
            Some(if let (Token::Ident(list), Token::BlockEnd) = (list, next) { *list } else { "" })
        }
        _ => None,
    })
}
