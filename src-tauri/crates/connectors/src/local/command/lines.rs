//! Tells the new lines of a run from those that the last run printed.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use waybill_engine::{Batch, Fault, Known, Offer, Standing};

use crate::local::line::{self, To};
use crate::saved::{digest, write_cursor};

/// More than 1 MB can hold of lines that are valid.
const MOST_LINES: usize = 100_000;
/// How many lines are looked up to see whether an edited command prints what the old one did.
const MOST_LOOKED_UP: usize = 1000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cursor {
    place: String,
    /// A digest of each line of the last run that was saved whole.
    lines: BTreeSet<String>,
    /// Part of the key of a line without an id. It changes with `lines`, so a line that returns is a new item.
    generation: String,
    /// The run that is being saved is a baseline.
    is_past: bool,
}

/// One run on its way into batches.
pub struct Printed {
    new: Vec<Offer>,
    /// It is a baseline only because the command was edited, and repeats no line of the last run.
    is_unrelated: bool,
    /// The cursor until all of `new` is saved, and the one after that.
    meanwhile: Cursor,
    after: Cursor,
}

impl Printed {
    pub fn compare(output: &[u8], last: Option<Cursor>, program: &str, place: String) -> Result<Self, Fault> {
        let last =
            last.unwrap_or_else(|| Cursor { place: place.clone(), is_past: true, ..Cursor::default() });
        let numbered = output.split(|byte| *byte == b'\n').map(line::trim).zip(1..);
        let lines: Vec<_> = numbered.filter(|(text, _)| !text.is_empty()).take(MOST_LINES + 1).collect();
        if lines.len() > MOST_LINES {
            let cause = format!("{program} printed more than the limit of 100,000 lines");
            return Err(Fault::setup(cause, "Have it print one JSON object a line."));
        }
        let (mut new, mut counts, origin) = (Vec::new(), HashMap::new(), format!("the output of {program}"));
        for (text, number) in lines {
            let hash = digest(&[text]);
            let count = *counts.entry(hash.clone()).and_modify(|count| *count += 1).or_insert(1);
            if !last.lines.contains(&hash) {
                let (id, offer) = line::parse(text, number, &origin, To::Field);
                let key = match id {
                    Some(id) => format!("id:{}", digest(&[id])),
                    None => format!("{}:{hash}:{count}", last.generation),
                };
                new.push(Offer { key, ..offer });
            }
        }
        let lines = BTreeSet::from_iter(counts.into_keys());
        let is_unrelated = !last.is_past && last.place != place && lines.is_disjoint(&last.lines);
        let generation = match lines == last.lines {
            true => last.generation.clone(),
            false => format!("{:016x}", fastrand::u64(..)),
        };
        let after = Cursor { place, lines, generation, is_past: false };
        Ok(Self {
            new,
            is_unrelated,
            meanwhile: Cursor { is_past: last.is_past || is_unrelated, ..last },
            after,
        })
    }

    /// An edited command that prints the same ids in other words still reads the same thing.
    pub fn look_for_known_ids(&mut self, known: &dyn Known) -> Result<(), Fault> {
        for offer in self.new.iter().take(MOST_LOOKED_UP) {
            if self.is_unrelated && known.contains(&offer.key)? {
                (self.is_unrelated, self.meanwhile.is_past) = (false, false);
            }
        }
        Ok(())
    }

    /// The whole run, and the cursor until all of it is saved.
    pub fn into_batch(self) -> Result<(Batch, String), Fault> {
        let mut offers = self.new;
        if self.meanwhile.is_past {
            let readable = offers.iter_mut().filter(|offer| offer.standing == Standing::New);
            readable.for_each(|offer| offer.standing = Standing::Past);
        }
        let whole = Batch { offers, cursor: write_cursor(&self.after)?, ..Batch::default() };
        Ok((whole, write_cursor(&self.meanwhile)?))
    }
}
