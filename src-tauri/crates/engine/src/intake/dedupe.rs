//! Whether a `dedupe` value is taken, by a rule itself or by another of its `dedupe_group`.

use rusqlite::Connection;

use crate::Plan;
use crate::clock::Time;
use crate::rules::Rule;
use crate::store::SqlResult;
use crate::store::queue::rules::{self, Taken};
use crate::store::queue::{Stage, moves};

pub(crate) struct Dedupe<'a> {
    pub db: &'a Connection,
    pub plan: &'a Plan,
    pub rule: &'a Rule,
    pub now: Time,
}

impl Dedupe<'_> {
    /// The id of the item for whose sake the rule skips this value.
    pub fn earlier_item(&self, hash: &str) -> SqlResult<Option<String>> {
        let taken = match self.taken_by(self.rule, hash)? {
            Some(own) => Some(own),
            None => self.taken_by_others(hash)?.into_iter().find(|taken| !self.gives_way(taken)),
        };
        Ok(taken.map(|taken| taken.item))
    }

    /// Call it when the rule takes this value for `item`.
    pub fn take_out_of_digests(&self, hash: &str, item: &str) -> SqlResult<()> {
        let name = self.rule.name();
        for taken in self.taken_by_others(hash)?.iter().filter(|taken| self.gives_way(taken)) {
            let why = format!("The rule \"{name}\" took the item {item}, which has the same `dedupe` value.");
            for entry in taken.jobs.iter().filter(|job| job.stage == Stage::Gathered) {
                moves::close(self.db, entry, Stage::Dismissed, None, self.now)?;
                moves::set_note(self.db, entry, &why)?;
            }
        }
        Ok(())
    }

    /// Otherwise the order in which feeds are fetched would decide whether urgent news waits for a digest.
    fn gives_way(&self, taken: &Taken) -> bool {
        let mut stages = taken.jobs.iter().map(|job| job.stage);
        self.rule.digest.is_none()
            && !taken.jobs.is_empty()
            && stages.all(|stage| stage == Stage::Gathered || stage.is_closed_unsent())
    }

    fn taken_by_others(&self, hash: &str) -> SqlResult<Vec<Taken>> {
        let Some(group) = &self.rule.definition.dedupe_group else { return Ok(Vec::new()) };
        let mut all = Vec::new();
        for other in &self.plan.rules {
            if other.definition.dedupe_group.as_ref() == Some(group) && other.name() != self.rule.name() {
                all.extend(self.taken_by(other, hash)?);
            }
        }
        Ok(all)
    }

    fn taken_by(&self, rule: &Rule, hash: &str) -> SqlResult<Option<Taken>> {
        rules::taken_by(self.db, rule.name(), hash, self.now - self.plan.retention)
    }
}
