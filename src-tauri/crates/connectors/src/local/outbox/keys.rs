//! Gives each line its key, and tells the lines that were taken before from new ones.

use std::collections::HashMap;

use waybill_engine::{Batch, Fault, Known, Offer, Standing};

use super::reader::Line;

/// A copy begins with old lines. One equal line is chance, as when two scripts both write "done".
const FIRST_LINES_THAT_SHOW_A_COPY: usize = 2;
/// Fewer equal lines may be what a script writes at each run.
pub const LINES_THAT_SHOW_A_COPY: usize = 10;
const RESEMBLES: &str =
    "It equals a line of the file that the outbox read before, and this file looks like a copy of that one.";

pub struct Keyed {
    pub batch: Batch,
    /// The file repeats lines that were taken before.
    pub repeats: bool,
}

pub fn assign(lines: Vec<Line>, known: &dyn Known) -> Result<Keyed, Fault> {
    let mut keys = Keys { known, numbers: HashMap::new() };
    let found = lines.iter().map(|line| keys.next(line)).collect::<Result<Vec<_>, _>>()?;
    let candidates = || lines.iter().zip(&found).filter(|(line, _)| line.in_possible_copy);
    let is_copy = candidates().take_while(|(_, key)| key.was_taken).count() >= FIRST_LINES_THAT_SHOW_A_COPY
        || candidates().filter(|(_, key)| key.was_taken).count() >= LINES_THAT_SHOW_A_COPY;
    let mut keyed = Keyed { batch: Batch::default(), repeats: is_copy };
    for (line, Key { key, was_taken }) in lines.into_iter().zip(found) {
        keyed.repeats |= was_taken && !line.in_possible_copy;
        match (was_taken && line.id.is_none(), line.in_possible_copy) {
            (true, false) => keyed.batch.marks.push(key),
            (true, true) if is_copy => {
                let standing = Standing::Quiet(RESEMBLES.to_owned());
                keyed.batch.offers.push(Offer { key, standing, ..line.offer });
            }
            _ => keyed.batch.offers.push(Offer { key, ..line.offer }),
        }
    }
    Ok(keyed)
}

struct Key {
    key: String,
    /// One of the line's earlier generations has it.
    was_taken: bool,
}

struct Keys<'a> {
    known: &'a dyn Known,
    /// The last number given to each text in this batch, which `known` cannot know of yet.
    numbers: HashMap<String, u64>,
}

impl Keys<'_> {
    /// Without an `id`, a line's key is its generation, its text, and how many equal lines came before.
    /// So it stays the same when other lines are edited, added or removed.
    fn next(&mut self, line: &Line) -> Result<Key, Fault> {
        if let Some(id) = &line.id {
            let key = format!("id:{id}");
            return Ok(Key { was_taken: !line.earlier.is_empty() && self.known.contains(&key)?, key });
        }
        let stem_in = |generation: &str| format!("{generation}:{}", line.hash);
        let number = self.next_number(stem_in(&line.generation))?;
        let mut was_taken = false;
        for stem in line.earlier.iter().map(|generation| stem_in(generation)) {
            was_taken = was_taken
                || self.numbers.get(&stem).is_some_and(|last| *last >= number)
                || self.known.contains(&format!("{stem}:{number}"))?;
        }
        Ok(Key { key: format!("{}:{number}", stem_in(&line.generation)), was_taken })
    }

    fn next_number(&mut self, stem: String) -> Result<u64, Fault> {
        let number = match self.numbers.get(&stem) {
            Some(last) => last + 1,
            None => first_free(|number| self.known.contains(&format!("{stem}:{number}")))?,
        };
        self.numbers.insert(stem, number);
        Ok(number)
    }
}

/// Numbers are used from 1 up without holes, so doubling and halving finds their end.
fn first_free(used: impl Fn(u64) -> Result<bool, Fault>) -> Result<u64, Fault> {
    let mut free = 1;
    while used(free)? {
        free *= 2;
    }
    let mut taken = free / 2;
    while free - taken > 1 {
        let middle = taken.midpoint(free);
        if used(middle)? {
            taken = middle;
        } else {
            free = middle;
        }
    }
    Ok(free)
}
