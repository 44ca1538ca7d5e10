//! Keeps comments in the file when what they stand beside comes or goes.
//!
//! toml_edit attaches a comment to whatever follows it, so in a list, the remark at the end of one
//! entry's line belongs to the next entry.

use toml_edit::{Array, Decor, DocumentMut, InlineTable, Item, RawString, Table, TableLike, Value};

/// The position of the keys that stand before the first table.
pub const TOP: Option<isize> = Some(-1);

/// Comments that lost their place, each with the position of the table at whose end they belong.
pub type Orphans = Vec<(Option<isize>, String)>;

pub fn text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

/// The whole lines above a key or a table, if there is a comment among them.
fn above(decor: &Decor) -> &str {
    let prefix = text(decor.prefix());
    if prefix.contains('#') { prefix.trim_end_matches([' ', '\t']) } else { "" }
}

/// Each comment of a piece of spacing, on a line of its own.
fn on_lines(raw: Option<&RawString>) -> String {
    text(raw).lines().filter_map(|line| Some(format!("{}\n", &line[line.find('#')?..]))).collect()
}

/// All comments above, inside and beside an item.
pub fn of_item(item: &Item) -> String {
    match item {
        Item::None => String::new(),
        Item::Value(value) => of_value(value),
        Item::Table(table) => of_table(table),
        Item::ArrayOfTables(tables) => tables.iter().map(of_table).collect(),
    }
}

pub fn of_table(table: &Table) -> String {
    [above(table.decor()), &on_lines(table.decor().suffix()), &of_keys(table)].concat()
}

fn of_keys(table: &dyn TableLike) -> String {
    table.iter().map(|(key, _)| of_key(table, key)).collect()
}

fn of_key(table: &dyn TableLike, key: &str) -> String {
    table
        .get_key_value(key)
        .map(|(key, item)| [above(key.leaf_decor()), &of_item(item)].concat())
        .unwrap_or_default()
}

fn of_value(value: &Value) -> String {
    on_lines(value.decor().prefix()) + &inside(value) + &on_lines(value.decor().suffix())
}

/// The comments between a value's brackets.
pub fn inside(value: &Value) -> String {
    match value {
        Value::Array(list) => {
            list.iter().map(of_value).collect::<String>() + &on_lines(Some(list.trailing()))
        }
        Value::InlineTable(table) => of_keys(table) + &on_lines(Some(table.trailing())),
        _ => String::new(),
    }
}

/// Leaves the key's comments where it stood. Returns them if no line follows in its table.
pub fn remove_key(table: &mut dyn TableLike, key: &str) -> String {
    let comments = of_key(table, key);
    let next = next_line(table, key);
    let prefix = |key: &str| table.key(key).map_or("", |key| text(key.leaf_decor().prefix())).to_owned();
    let Some(next) = next else {
        table.remove(key);
        return comments;
    };
    let (own, of_next) = (prefix(key), prefix(&next));
    let blank_lines =
        if own.contains('#') || of_next.contains('\n') { "" } else { own.trim_end_matches([' ', '\t']) };
    table.remove(key);
    if put_above(table, &next, &[blank_lines, &comments].concat()) { String::new() } else { comments }
}

/// The key whose line follows this one's in the table.
pub fn next_line(table: &dyn TableLike, key: &str) -> Option<String> {
    let mut following = table.iter().skip_while(|(name, _)| *name != key).skip(1);
    following.find(|(_, item)| is_line(item)).map(|(name, _)| name.to_owned())
}

/// Whether it is written within its parent, and not under a header of its own.
fn is_line(item: &Item) -> bool {
    item.is_value() || item.as_table().is_some_and(Table::is_dotted)
}

/// False if the key has no line.
pub fn put_above(table: &mut dyn TableLike, key: &str, comments: &str) -> bool {
    if let Some(dotted) = table.get_mut(key).and_then(Item::as_table_like_mut).filter(|it| it.is_dotted()) {
        let first = dotted.iter().find(|(_, item)| is_line(item)).map(|(name, _)| name.to_owned());
        return first.is_some_and(|first| put_above(dotted, &first, comments));
    }
    let Some(mut key) = table.key_mut(key) else { return false };
    if !comments.is_empty() {
        let prefix = format!("{comments}{}", text(key.leaf_decor().prefix()));
        key.leaf_decor_mut().set_prefix(prefix);
    }
    true
}

/// Puts comments at the end of the table at `position`, or where that table was.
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

/// Adds an entry that is laid out like its neighbours.
pub fn insert(list: &mut Array, index: usize, mut value: Value) {
    let Some(next) = list.get_mut(index) else { return push(list, value) };
    let before = text(next.decor().prefix()).to_owned();
    match (before.split_once('\n'), before.rsplit_once('\n')) {
        (Some((end_of_line, own_lines)), Some((_, indent))) => {
            value.decor_mut().set_prefix(format!("{end_of_line}\n{indent}"));
            next.decor_mut().set_prefix(format!("\n{own_lines}"));
        }
        _ => {
            value.decor_mut().set_prefix(before.as_str());
            next.decor_mut().set_prefix(if index == 0 { " " } else { before.as_str() });
        }
    }
    list.insert_formatted(index, value);
}

fn push(list: &mut Array, mut value: Value) {
    let tail = take_tail(list);
    let before_last = list.iter().last().map(|last| text(last.decor().prefix()).to_owned());
    let indent = before_last.as_deref().and_then(|prefix| Some(prefix.rsplit_once('\n')?.1));
    if let Some((lines, closing_indent)) = tail.rsplit_once('\n') {
        value.decor_mut().set_prefix(format!("{lines}\n{}", indent.unwrap_or("    ")));
        list.set_trailing(format!("\n{closing_indent}"));
        list.set_trailing_comma(true);
    } else {
        value.decor_mut().set_prefix(if list.is_empty() { "" } else { " " });
        list.set_trailing(tail);
    }
    list.push_formatted(value);
}

pub fn remove(list: &mut Array, index: usize) {
    let tail = take_tail(list);
    let removed = list.remove(index);
    let before =
        [text(removed.decor().prefix()), &inside(&removed), &on_lines(removed.decor().suffix())].concat();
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
pub fn take_tail(list: &mut Array) -> String {
    let tail = list.iter_mut().last().map(take_suffix).unwrap_or_default() + text(Some(list.trailing()));
    list.set_trailing("");
    tail
}

fn take_suffix(value: &mut Value) -> String {
    let suffix = text(value.decor().suffix()).to_owned();
    value.decor_mut().set_suffix("");
    suffix
}

/// Runs `change`, which may add or remove keys, and keeps the spacing before the closing brace. The comments
/// that `change` returns go there too.
pub fn within_braces(table: &mut InlineTable, change: impl FnOnce(&mut InlineTable) -> String) {
    let last_suffix = |table: &mut InlineTable| match table.iter_mut().last() {
        Some((_, last)) if last.as_inline_table().is_some_and(InlineTable::is_dotted) => String::new(),
        Some((_, last)) if last.decor().suffix().is_some() => take_suffix(last),
        // toml_edit would put a space there.
        Some((_, last)) => take_suffix(last) + " ",
        None => " ".to_owned(),
    };
    let tail = last_suffix(table) + text(Some(table.trailing()));
    let comments = change(table);
    last_suffix(table);
    table.set_trailing(comments + &tail);
}
