//! Moves an entry of a list to another position, together with its comments.

use toml_edit::{Array, ArrayOfTables, Item, Table};

use super::comments::{take_tail, text};

/// Both positions are within the list.
pub fn move_entry(list: &mut Item, from: usize, to: usize) {
    if let Some(entries) = list.as_array_mut() {
        move_value(entries, from, to);
    } else if let Some(tables) = list.as_array_of_tables_mut() {
        move_table(tables, from, to);
    }
}

fn shift<T>(list: &mut Vec<T>, from: usize, to: usize) {
    let moved = list.remove(from);
    list.insert(to, moved);
}

/// A table takes the comments directly above it along. Those before a blank line stay, such as a file's heading.
fn move_table(list: &mut ArrayOfTables, from: usize, to: usize) {
    let mut tables: Vec<Table> = list.iter().cloned().collect();
    let places: Vec<_> = tables.iter_mut().map(|table| (table.position(), take_loose_lines(table))).collect();
    shift(&mut tables, from, to);
    let changed = from.min(to)..=from.max(to);
    for (index, (mut table, (position, loose_lines))) in tables.into_iter().zip(places).enumerate() {
        let Some(place) = list.get_mut(index).filter(|_| changed.contains(&index)) else { continue };
        let prefix = loose_lines + text(table.decor().prefix());
        table.decor_mut().set_prefix(prefix);
        set_position(&mut table, position);
        *place = table;
    }
}

/// Takes what stands above a table, up to the last blank line.
fn take_loose_lines(table: &mut Table) -> String {
    let prefix = text(table.decor().prefix()).to_owned();
    let lines: Vec<_> = prefix.split_inclusive('\n').collect();
    let is_blank = |line: &&str| line.ends_with('\n') && line.trim().is_empty();
    let (loose, own) = lines.split_at(lines.iter().rposition(is_blank).map_or(0, |blank| blank + 1));
    table.decor_mut().set_prefix(own.concat());
    loose.concat()
}

/// Tables of one position are written in their order, so a rule's branches follow it.
fn set_position(table: &mut Table, position: Option<isize>) {
    table.set_position(position);
    for (_, item) in table.iter_mut() {
        if let Some(branches) = item.as_array_of_tables_mut() {
            branches.iter_mut().for_each(|branch| set_position(branch, position));
        }
    }
}

/// What stands between two entries in brackets.
#[derive(Default)]
struct Gap {
    /// The rest of the earlier entry's line.
    remark: String,
    has_line_break: bool,
    /// The whole lines above the later entry.
    lines: String,
    indent: String,
}

impl Gap {
    fn read(gap: &str) -> Self {
        let Some((remark, rest)) = gap.split_once('\n') else {
            return Self { indent: gap.to_owned(), ..Self::default() };
        };
        let (lines, indent) = rest.split_at(rest.rfind('\n').map_or(0, |end| end + 1));
        Self { remark: remark.into(), has_line_break: true, lines: lines.into(), indent: indent.into() }
    }

    fn with_comments(&self, remark: &str, lines: &str) -> String {
        let is_one_line = !self.has_line_break && remark.is_empty() && lines.is_empty();
        [remark, if is_one_line { "" } else { "\n" }, lines, self.indent.as_str()].concat()
    }
}

fn move_value(list: &mut Array, from: usize, to: usize) {
    let tail = Gap::read(&take_tail(list));
    let gaps: Vec<_> = list.iter().map(|entry| Gap::read(text(entry.decor().prefix()))).collect();
    let gaps_after = gaps.iter().skip(1).chain([&tail]);
    let mut entries: Vec<_> = list.iter().cloned().zip(gaps.iter().zip(gaps_after)).collect();
    shift(&mut entries, from, to);

    list.clear();
    let mut remark = gaps.first().map_or("", |gap| gap.remark.as_str());
    for ((mut entry, (before, after)), place) in entries.into_iter().zip(&gaps) {
        entry.decor_mut().set_prefix(place.with_comments(remark, &before.lines));
        list.push_formatted(entry);
        remark = after.remark.as_str();
    }
    list.set_trailing(tail.with_comments(remark, &tail.lines));
}

#[cfg(test)]
mod tests {
    use crate::config::edit::apply;
    use crate::settings::FileEdit;

    #[test]
    fn a_rule_moves_with_its_comments_and_branches() {
        let (a, b) = ("# about a\n[[rules]]\nname = 'a' # beside\n", "[[rules]]\nname = 'b'\n");
        let (branch, other) = ("\n# first\n[[rules.then]]\nto = 'x'\n", "[sources.s]\n");
        let cases = [
            (format!("# Mine\n\n{a}{branch}\n{b}"), format!("# Mine\n\n{b}\n{a}{branch}")),
            (format!("{a}\n{other}\n{b}{branch}"), format!("{b}{branch}\n{other}\n{a}")),
            ("rules = [{name='a'}, {name='b'}]\n".into(), "rules = [{name='b'}, {name='a'}]\n".into()),
            (
                "rules = [ # all\n  # about a\n  {name='a'}, # one\n  {name='b'}, # two\n  # end\n]\n".into(),
                "rules = [ # all\n  {name='b'}, # two\n  # about a\n  {name='a'}, # one\n  # end\n]\n".into(),
            ),
            (
                "rules = [{name='a'}, # one\n {name='b'}]\n".into(),
                "rules = [{name='b'},\n {name='a'} # one\n]\n".into(),
            ),
        ];
        for (before, after) in cases {
            let moved =
                |name: &str, to| apply(&before, &[FileEdit::MoveRule { name: name.into(), to }]).unwrap();
            assert_eq!([moved("a", 1), moved("a", 9), moved("b", 0)], [after.as_str(); 3]);
            assert_eq!(moved("a", 0), before);
        }
    }
}
