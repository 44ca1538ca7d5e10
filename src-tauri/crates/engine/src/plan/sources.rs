//! The checks of a source against the other sources and the destinations.

use super::{Plan, SourcePlan};
use crate::rules::Flaw;
use crate::{Endpoint, PlanError, PlanPart};

impl Plan {
    /// `names` are in the order of the configuration, so that a clash is blamed on the later source.
    pub(super) fn check_sources(&self, names: &[String]) -> Result<(), PlanError> {
        let mut listening: Vec<(&str, Endpoint)> = Vec::new();
        for source in names.iter().filter_map(|name| self.sources.get(name)) {
            let error =
                |(key, message)| PlanError { part: PlanPart::Source(source.name.clone()), key, message };
            self.check_allowed_destinations(source).map_err(error)?;
            if let Some(own) = source.connector.endpoint().filter(|_| source.enabled) {
                listening
                    .iter()
                    .try_for_each(|(name, other)| check_apart(&own, other, name))
                    .map_err(error)?;
                listening.push((&source.name, own));
            }
        }
        Ok(())
    }

    fn check_allowed_destinations(&self, source: &SourcePlan) -> Result<(), Flaw> {
        let mut names = source.connector.allowed_destinations().into_iter().flatten();
        match names.find(|name| !self.destinations.contains_key(*name)) {
            Some(name) => Err(("to", format!("there is no destination named \"{name}\""))),
            None => Ok(()),
        }
    }
}

fn check_apart(own: &Endpoint, other: &Endpoint, other_name: &str) -> Result<(), Flaw> {
    let Endpoint { address, path } = other;
    let takes_all = |it: &Endpoint| it.address.ip().is_unspecified();
    if own == other {
        Err(("path", format!("\"{other_name}\" listens at {address}{path} too, so give each its own `path`")))
    } else if own.address != *address
        && own.address.port() == address.port()
        && (takes_all(own) || takes_all(other))
    {
        Err((
            "listen",
            format!("\"{other_name}\" has this port as {address}, so write the same address in both"),
        ))
    } else {
        Ok(())
    }
}
