//! Keeps a source's history with it under a new name.
//!
//! Items and jobs belong to a row's uid, so a rename changes only the name in that row. A source whose place is
//! unchanged finds its row when it is bound. One whose place changed too starts with a new row, and gives it
//! up for the old one if its connector recognises the old cursor, or if a person asks.

use crate::Error;
use crate::error::Reported;
use crate::state::Core;
use crate::store::Commit;
use crate::store::items::notices;
use crate::store::items::sources::{self, SourceRow};

impl Core {
    /// Matches the configured sources with the stored ones.
    pub(in crate::state) fn bind_sources(&mut self) {
        match self.items.read(sources::all).reported() {
            Some(stored) => self.sources.bind(stored),
            None => self.sources.removed = None,
        }
        // A command that only reads leaves the store as it is.
        if self.activity.run().is_some() {
            self.update_source_rows().reported();
        }
    }

    /// Writes what binding has found: the rows that were damaged, and the new names.
    pub(in crate::state) fn update_source_rows(&mut self) -> Result<(), Error> {
        if self.items.read(sources::has_damage)? {
            let now = self.now();
            self.items.write(Commit::Synced, |db| sources::repair(db, now))?;
        }
        self.store_source_names()
    }

    /// Lets a source that cannot read its cursor start again, as one whose row was damaged does.
    pub fn drop_cursor(&mut self, name: &str, uid: &str, cursor: &str) -> Result<(), Error> {
        let now = self.now();
        self.items.write(Commit::Synced, |db| sources::drop_cursor(db, uid, cursor, now))?;
        self.bind_sources();
        self.sources.fetch_soon(|source| source.plan.name == name);
        Ok(())
    }

    /// A batch would store a new name too, but a source may be disabled or fail until its place is edited.
    fn store_source_names(&mut self) -> Result<(), Error> {
        let renamed =
            self.sources.iter().filter(|source| source.former_name().is_some() && !source.is_stored());
        let rows: Vec<&SourceRow> = renamed.filter_map(|source| source.row()).collect();
        if rows.is_empty() {
            return Ok(());
        }
        self.items.write(Commit::Synced, |db| {
            rows.iter().try_for_each(|row| sources::rename(db, &row.uid, &row.name))
        })
    }

    /// Call it after a plan was applied that has `new` and not `old`. It does nothing if `new` has the history
    /// of `old` already, or if nothing is stored under `old`.
    pub fn rename_source(&mut self, old: &str, new: &str) -> Result<(), Error> {
        let source =
            self.sources.get(new).ok_or_else(|| Error::Unknown(format!("there is no source \"{new}\"")))?;
        if self.sources.get(old).is_some() {
            return Err(Error::Refused(format!("\"{old}\" is still in the configuration")));
        }
        if !self.sources.is_bound() {
            return Err(self.items.error());
        }
        let unclaimed = self.sources.uid_of(old).filter(|_| source.former_name() != Some(old));
        let Some(uid) = unclaimed.map(str::to_owned) else { return self.store_source_names() };
        if self.has_items(new)? {
            return Err(Error::Refused(format!(
                "the source \"{new}\" has saved items of its own, so the history of \"{old}\" stays under that name"
            )));
        }
        self.take_over(new, &uid, None)
    }

    /// The removed sources that this one may be under a new name and at a new place, the last used first.
    pub fn possible_predecessors(&self, name: &str) -> Result<Vec<SourceRow>, Error> {
        let Some(source) = self.sources.get(name) else { return Ok(Vec::new()) };
        let may_be_it = |row: &&SourceRow| row.cursor.is_some() && source.plan.has_type_of(&row.place);
        let candidates = || self.sources.removed().filter(may_be_it);
        // Items of its own have ids under its own uid, so two histories cannot be joined.
        if candidates().next().is_none() || self.has_items(name)? {
            return Ok(Vec::new());
        }
        Ok(candidates().cloned().collect())
    }

    /// The source's connector has recognised the cursor of `predecessor`.
    pub fn take_over_from(&mut self, name: &str, predecessor: &SourceRow) -> Result<(), Error> {
        // The connector was asked without the lock, and another source may have been quicker.
        if !self.possible_predecessors(name)?.contains(predecessor) {
            return Ok(());
        }
        let notice = format!(
            "The source \"{name}\" reads what \"{}\" read, so it goes on from there and has taken over its history.",
            predecessor.name
        );
        self.take_over(name, &predecessor.uid, Some(&notice))
    }

    fn has_items(&self, name: &str) -> Result<bool, Error> {
        let uid = self.sources.uid_of(name).ok_or_else(|| self.items.error())?;
        self.items.read(|db| sources::has_items(db, uid))
    }

    /// Gives the row `uid` to the source `name`, whose own row has no items.
    fn take_over(&mut self, name: &str, uid: &str, notice: Option<&str>) -> Result<(), Error> {
        let (now, own) = (self.now(), self.sources.uid_of(name).ok_or_else(|| self.items.error())?);
        self.items.write(Commit::Synced, |db| {
            sources::remove_empty(db, own, uid)?;
            sources::rename(db, uid, name)?;
            notice.map_or(Ok(()), |text| notices::add(db, Some(uid), text, false, now))
        })?;
        self.bind_sources();
        self.follow_plan();
        self.sources.fetch_soon(|source| source.plan.name == name);
        self.wake_all();
        Ok(())
    }
}
