//! Keeps comments in the file when what they stand beside comes or goes.
//!
//! toml_edit attaches a comment to whatever follows it, so in a list, the remark at the end of one
//! entry's line belongs to the next entry.

use toml_edit::{Array, Decor, DocumentMut, Item, RawString, Table, Value};

fn text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

/// The comment lines above a key or a table, if there are any.
pub fn above(decor: &Decor) -> &str {
    Some(text(decor.prefix())).filter(|lines| lines.contains('#')).unwrap_or_default()
}

/// Puts comments that lost their place at the end of the table at `position`, or where that table was.
pub fn reattach(document: &mut DocumentMut, position: Option<isize>, comments: &str) {
    if comments.is_empty() {
        return;
    }
    let mut next: Option<isize> = None;
    each_table(document, &mut |table| {
        let later = table.position().filter(|at| position.is_some_and(|position| *at > position));
        next = next.into_iter().chain(later).min();
    });
    if next.is_none() {
        let trailing = format!("{comments}{}", text(Some(document.trailing())));
        return document.set_trailing(trailing);
    }
    each_table(document, &mut |table| {
        if table.position() == next {
            let prefix = format!("{comments}{}", text(table.decor().prefix()));
            table.decor_mut().set_prefix(prefix);
        }
    });
}

/// Visits the tables within `parent` that have a header of their own.
fn each_table(parent: &mut Table, visit: &mut dyn FnMut(&mut Table)) {
    for (_, item) in parent.iter_mut() {
        let tables = match item {
            Item::Table(table) => vec![table],
            Item::ArrayOfTables(tables) => tables.iter_mut().collect(),
            _ => continue,
        };
        for table in tables {
            if !table.is_implicit() && !table.is_dotted() {
                visit(table);
            }
            each_table(table, visit);
        }
    }
}

pub fn push(list: &mut Array, mut value: Value) {
    let tail = take_tail(list);
    let before_last = list.iter().last().map(|last| text(last.decor().prefix()).to_owned());
    let indent = before_last.as_deref().and_then(|prefix| Some(prefix.rsplit_once('\n')?.1));
    if tail.contains('\n') {
        value.decor_mut().set_prefix(format!("{}\n{}", tail.trim_end(), indent.unwrap_or("    ")));
        list.set_trailing("\n");
        list.set_trailing_comma(true);
    } else {
        value.decor_mut().set_prefix(if list.is_empty() { "" } else { " " });
    }
    list.push_formatted(value);
}

pub fn remove(list: &mut Array, index: usize) {
    let tail = take_tail(list);
    let removed = list.remove(index);
    let before = text(removed.decor().prefix());
    match list.get_mut(index) {
        Some(next) => {
            let joined = format!("{before}{}", text(next.decor().prefix()).trim_start());
            next.decor_mut().set_prefix(joined);
            list.set_trailing(tail);
        }
        None if tail.contains('#') => list.set_trailing(format!("{before}{}", tail.trim_start())),
        None if before.contains('#') => list.set_trailing(format!("{}\n", before.trim_end())),
        None => list.set_trailing(tail),
    }
}

/// Takes all that stands between the last entry and the closing bracket.
fn take_tail(list: &mut Array) -> String {
    let mut tail = String::new();
    if let Some(last) = list.iter_mut().last() {
        tail += text(last.decor().suffix());
        last.decor_mut().set_suffix("");
    }
    tail += text(Some(list.trailing()));
    list.set_trailing("");
    tail
}
