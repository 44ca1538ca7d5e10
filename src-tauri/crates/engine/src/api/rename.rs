//! Finishes a rename that the engine could not recognise by itself.

use super::{known_destination, unknown_rule};
use crate::renames::Rename;
use crate::view::v2::NameKind;
use crate::{Engine, Error};

impl Engine {
    /// Moves the history and the unsent jobs of `old` to `new`. Call it after a plan was applied that has `new`
    /// and not `old`. It does nothing if nothing is stored under `old`.
    pub fn rename(&self, kind: NameKind, old: &str, new: &str) -> Result<(), Error> {
        self.shared.change(|core| {
            core.reopen_stores();
            let is_still_configured = match kind {
                NameKind::Source => return core.rename_source(old, new),
                NameKind::Destination => {
                    known_destination(core, new).map(|()| core.plan.destinations.contains_key(old))?
                }
                NameKind::Rule => {
                    core.plan.rule(new).ok_or_else(|| unknown_rule(new))?;
                    core.plan.rule(old).is_some()
                }
            };
            if is_still_configured {
                return Err(Error::Refused(format!("\"{old}\" is still in the configuration")));
            }
            core.rename_all(&[Rename { kind, old: old.to_owned(), new: new.to_owned(), is_guess: false }])
        })
    }
}
