//! Checks the destinations that `alerts` names.

use super::{DestinationPlan, Plan};
use crate::Handling;
use crate::rules::Flaw;

impl Plan {
    pub(super) fn set_alerts(&mut self, names: &[String]) -> Result<(), Flaw> {
        for name in names {
            let flaw = match self.destinations.get(name) {
                Some(destination) => self.why_unfit_for_alerts(destination),
                None => Some("is not a destination; correct the name, or take it out of `alerts`".to_owned()),
            };
            if let Some(flaw) = flaw {
                return Err(("alerts", format!("\"{name}\" {flaw}")));
            }
            if !self.alerts.contains(name) {
                self.alerts.push(name.clone());
            }
        }
        Ok(())
    }

    fn why_unfit_for_alerts(&self, destination: &DestinationPlan) -> Option<String> {
        let why = if destination.profile.handling >= Handling::Saves {
            "works on an item's mail or files, and an alert has none".to_owned()
        } else if destination.connector.replies_to().is_some() {
            "has `reply = true`, and an alert has no sender to answer".to_owned()
        } else if destination.type_name == "llm" {
            "asks a model, and so tells no person".to_owned()
        } else {
            let written = destination.profile.writes.as_ref()?;
            let mut sources = self.sources.values();
            let reader =
                sources.find(|it| it.profile.reads.as_ref().is_some_and(|it| written.starts_with(it)))?;
            format!("writes where the source \"{}\" reads, so an alert would fire rules", reader.name)
        };
        Some(format!("cannot take alerts: it {why}"))
    }
}
