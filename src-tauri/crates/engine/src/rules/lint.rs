//! Finds the mistakes that MiniJinja would only meet at run time, or would pass over in silence.

use std::collections::{BTreeSet, HashSet};

use minijinja::machinery::{Token, tokenize};
use minijinja::{Environment, ErrorKind, Value};

const ITEM: [&str; 9] = ["id", "source", "sender", "title", "text", "url", "time", "received", "attachments"];
const ATTACHMENT: [&str; 3] = ["name", "type", "size"];
/// Their first argument is a pattern, a date or a format, which can be tried in advance.
const TRIED: [&str; 4] = ["matches", "before", "after", "date"];

/// The names that a template or a condition may use.
#[derive(Debug, Clone, Default)]
pub(crate) struct Vocabulary {
    /// What the rule's sources put in `fields`. `None` when anything can occur.
    pub fields: Option<BTreeSet<&'static str>>,
    pub result: bool,
    pub items: bool,
}

pub(super) fn lint(
    env: &Environment,
    source: &str,
    is_expression: bool,
    variables: HashSet<String>,
    vocabulary: &Vocabulary,
) -> Result<(), String> {
    let mut known = item_names();
    known.extend(vocabulary.result.then_some("result"));
    known.extend(vocabulary.items.then_some("items"));
    for name in BTreeSet::from_iter(variables) {
        if env.globals().all(|(global, _)| global != name) {
            expect(&name, &known, "a field of the item")?;
        }
    }
    let tokens: Vec<Token> =
        tokenize(source, is_expression, env.syntax().clone()).flatten().map(|(token, _)| token).collect();
    (0..tokens.len()).try_for_each(|at| {
        check_call(env, &tokens[at..])?;
        check_attribute(&tokens, at, vocabulary)
    })
}

fn item_names() -> Vec<&'static str> {
    ITEM.into_iter().chain(["fields"]).collect()
}

fn expect(name: &str, known: &[&str], what: &str) -> Result<(), String> {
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
    let arguments = argument.map(|text| vec![Value::from(""), Value::from(text)]).unwrap_or_default();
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

fn check_attribute(tokens: &[Token], at: usize, vocabulary: &Vocabulary) -> Result<(), String> {
    let (owner, name) = match &tokens[at..] {
        [Token::Ident(owner), Token::Dot, Token::Ident(name), ..] => (*owner, *name),
        [Token::Ident(owner), Token::BracketOpen, key, Token::BracketClose, ..] => match literal(key) {
            Some(name) => (*owner, name),
            None => return Ok(()),
        },
        _ => return Ok(()),
    };
    let is_nested = matches!(tokens[..at].last(), Some(Token::Dot));
    match (owner, looped_over(&tokens[..at], owner), &vocabulary.fields) {
        ("fields", _, Some(fields)) => {
            expect(name, &Vec::from_iter(fields.clone()), "in `fields` of this source")
        }
        _ if is_nested => Ok(()),
        (_, Some("items"), _) => expect(name, &item_names(), "a field of the item"),
        (_, Some("attachments"), _) => expect(name, &ATTACHMENT, "a field of an attachment"),
        (_, None, _) if ITEM.contains(&owner) => expect(name, &[], &format!("a field of `{owner}`")),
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
