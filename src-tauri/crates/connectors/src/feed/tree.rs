//! The elements of a feed, with unclosed and misnested tags put right.

use std::ops::Range;

use crate::markup::{self, Tag, Token};

const DEEPEST: usize = 256;
const MOST_TAGS: usize = 2_000_000;

pub const ENTRIES: [&str; 2] = ["item", "entry"];
pub const LISTS: [&str; 2] = ["channel", "items"];
/// HTML that is commonly left open. Nothing is read from it, so it need not count as nesting.
const IGNORED: [&str; 5] = ["br", "hr", "img", "li", "p"];

/// Elements in document order, so that neither building nor dropping it recurses.
pub struct Tree<'a> {
    text: &'a str,
    nodes: Vec<Node<'a>>,
    /// The document ended inside its root. An entry that was cut is not in the tree.
    pub cut_short: bool,
}

struct Node<'a> {
    tag: Tag<'a>,
    inner: Range<usize>,
    /// The first node that is not a descendant.
    next: usize,
}

#[derive(Clone, Copy)]
pub struct Element<'a> {
    tree: &'a Tree<'a>,
    index: usize,
}

impl<'a> Tree<'a> {
    /// `text` starts with the root's tag. What follows the root is ignored.
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let mut tree = Self { text, nodes: Vec::new(), cut_short: false };
        let mut open: Vec<(usize, &str)> = Vec::new();
        let mut entry_name = None;
        let tags =
            markup::tokens(text).filter(|(_, token)| matches!(token, Token::Open(_) | Token::Close(_)));
        for (count, (span, token)) in tags.enumerate() {
            if count >= MOST_TAGS {
                return Err("it has more than the limit of 2,000,000 tags".into());
            }
            let (Token::Open(tag) | Token::Close(tag)) = token else { continue };
            if tag.is(&IGNORED) {
                continue;
            }
            let (opens, name) = (matches!(token, Token::Open(_)), tag.name());
            // Entries do not nest, so a new one ends the one before.
            let is_entry =
                opens && tag.is(&ENTRIES) && entry_name.get_or_insert(name).eq_ignore_ascii_case(name);
            let ends = |(index, other): &(usize, &str)| match is_entry {
                true => tree.nodes[*index].tag.is(&ENTRIES),
                false => other.eq_ignore_ascii_case(name),
            };
            if (!opens || tag.is(&ENTRIES))
                && let Some(depth) =
                    if is_entry { open.iter().position(ends) } else { open.iter().rposition(ends) }
            {
                tree.close(open.drain(depth..).map(|(index, _)| index), span.start);
            }
            if opens {
                open.extend((!tag.closes_itself()).then_some((tree.nodes.len(), name)));
                tree.nodes.push(Node { tag, inner: span.end..span.end, next: tree.nodes.len() + 1 });
            }
            if open.is_empty() && !tree.nodes.is_empty() {
                return Ok(tree);
            }
            if open.len() > DEEPEST {
                return Err(format!("its elements are nested deeper than the limit of {DEEPEST}"));
            }
        }
        tree.cut_short = true;
        if let Some(depth) = open.iter().rposition(|(index, _)| tree.nodes[*index].tag.is(&ENTRIES)) {
            tree.nodes.truncate(open[depth].0);
            open.truncate(depth);
        }
        tree.close(open.into_iter().map(|(index, _)| index), text.len());
        Ok(tree)
    }

    /// Ends the first of these elements at `end`. The others lack their closing tags: an entry or a list
    /// keeps what followed it, and any other element keeps only its first text.
    fn close(&mut self, elements: impl Iterator<Item = usize>, end: usize) {
        let after = self.nodes.len();
        for (depth, index) in elements.enumerate() {
            let node = &mut self.nodes[index];
            if depth == 0 || node.tag.is(&ENTRIES) || node.tag.is(&LISTS) {
                (node.inner.end, node.next) = (end, after);
            } else if let Some((span, Token::Text(_) | Token::CData(_))) =
                markup::tokens(&self.text[node.inner.start..end]).next()
            {
                node.inner.end += span.end;
            }
        }
    }

    pub fn root(&'a self) -> Option<Element<'a>> {
        (!self.nodes.is_empty()).then_some(Element { tree: self, index: 0 })
    }
}

impl<'a> Element<'a> {
    pub fn tag(self) -> Tag<'a> {
        self.node().tag
    }

    /// The content as it is written.
    pub fn inner(self) -> &'a str {
        &self.tree.text[self.node().inner.clone()]
    }

    pub fn text(self) -> Option<String> {
        markup::filled(&markup::unescape(self.inner()))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let within = move |index| (index < self.node().next).then_some(Self { index, ..self });
        std::iter::successors(within(self.index + 1), move |child| within(child.node().next))
    }

    /// The children of this name. One without a prefix stands for this element's own namespace.
    pub fn all(self, name: &'a str) -> impl Iterator<Item = Self> {
        let own = self.tag().split_name().0;
        let (prefix, local) = name.split_once(':').unwrap_or((own, name));
        self.children().filter(move |child| {
            let found = child.tag().split_name();
            found.1.eq_ignore_ascii_case(local)
                && (found.0 == prefix || (found.0.is_empty() && prefix == own))
        })
    }

    /// The first value that `read` gets out of a child, trying the names in order.
    pub fn first<T>(self, names: &[&'a str], read: impl FnMut(Self) -> Option<T>) -> Option<T> {
        names.iter().flat_map(|name| self.all(name)).find_map(read)
    }

    fn node(self) -> &'a Node<'a> {
        &self.tree.nodes[self.index]
    }
}
