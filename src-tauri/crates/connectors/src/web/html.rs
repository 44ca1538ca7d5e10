//! A web page as a tree, and the text of its parts.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use dom_query::{Document, Matcher, NodeRef};
use html5ever::ParseOpts;
use html5ever::tendril::TendrilSink;
use html5ever::tree_builder::TreeBuilderOpts;

use super::signs::{Sign, Signs};
use crate::markup;

/// The parser's time for each tag grows with the depth.
const DEEPEST: usize = 1000;
const MOST_NODES: usize = 500_000;
const LONGEST_PARSE: Duration = Duration::from_secs(20);
/// The limits are checked after this many bytes.
const STEP: usize = 4096;

/// The error is a clause that names the limit which the page is past.
pub fn parse(text: &str) -> Result<Document, &'static str> {
    let tree_builder = TreeBuilderOpts { scripting_enabled: false, ..TreeBuilderOpts::default() };
    let options = ParseOpts { tree_builder, ..ParseOpts::default() };
    let (mut parser, began) = (html5ever::parse_document(Document::default(), options), Instant::now());
    let mut rest = text;
    while !rest.is_empty() {
        let (step, later) = rest.split_at(rest.floor_char_boundary(STEP));
        rest = later;
        parser.process(step.into());
        let page = &parser.tokenizer.sink.sink;
        page.errors.borrow_mut().clear();
        if std::iter::successors(Some(page.root()), NodeRef::last_child).nth(DEEPEST).is_some() {
            return Err("its elements are nested deeper than the limit of 1,000");
        } else if page.tree.len() > MOST_NODES {
            return Err("it has more than the limit of 500,000 elements and texts");
        } else if began.elapsed() > LONGEST_PARSE {
            return Err("it takes longer than the limit of 20 seconds");
        }
    }
    let page = parser.finish();
    // What these hold is never shown as text.
    page.select("template, iframe, noembed, noframes").remove();
    Ok(page)
}

pub fn note_signs(page: &Document, signs: &mut Signs) {
    signs.note(Sign::PasswordField, page.select_single("input[type=password i]").exists());
    // Of several main headings, one may belong to a sign-in box.
    for headings in [page.select("head > title"), page.select("h1")] {
        if let [only] = headings.nodes() {
            signs.note_heading(&text(only));
        }
    }
}

/// Each match on lines of its own. `None` if there is no match.
pub fn selected_text(page: &Document, matcher: &Matcher) -> Option<String> {
    let matches = page.select_matcher(matcher);
    let ids: HashSet<_> = matches.nodes().iter().map(|node| node.id).collect();
    let is_outermost = |node: &&NodeRef| !node.ancestors_it(None).any(|outer| ids.contains(&outer.id));
    let texts = matches.nodes().iter().filter(is_outermost).map(text).filter(|text| !text.is_empty());
    matches.exists().then(|| markup::joined(texts, '\n'))
}

fn text(node: &NodeRef) -> String {
    // These count only when they are chosen themselves. Shops often keep the plain price in one.
    let unseen = match node.node_name().as_deref() {
        Some("meta") => node.attr_or("content", ""),
        Some("input") => node.attr_or("value", ""),
        Some("title" | "script" | "style") => node.text(),
        _ => return markup::html::text(&node.html()),
    };
    markup::one_line(&unseen).unwrap_or_default()
}
