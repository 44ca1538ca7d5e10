//! What is wrong with Waybill itself, and with no one source, destination or store.

use crate::Fault;
use crate::clock::Time;
use crate::view::ComponentRef;

/// A fault, and when it was first seen.
pub(crate) type Lasting = (Fault, Time);

/// A fault that replaces an `earlier` one keeps its start.
pub(crate) fn lasting(fault: Option<Fault>, earlier: &Option<Lasting>, now: Time) -> Option<Lasting> {
    fault.map(|fault| (fault, earlier.as_ref().map_or(now, |(_, since)| *since)))
}

#[derive(Default)]
pub(crate) struct Faults {
    config: Option<Lasting>,
    alerter: Option<Lasting>,
    file_removal: Option<Lasting>,
    panics: Vec<(ComponentRef, Lasting)>,
}

impl Faults {
    /// Why the configuration file cannot be used.
    pub fn config(&self) -> Option<&Lasting> {
        self.config.as_ref()
    }

    pub fn set_config(&mut self, fault: Option<Fault>, now: Time) {
        self.config = lasting(fault, &self.config, now);
    }

    /// Why a notification could not be shown.
    pub fn alerter(&self) -> Option<&Lasting> {
        self.alerter.as_ref()
    }

    pub fn set_alerter(&mut self, fault: Option<Fault>, now: Time) {
        self.alerter = lasting(fault, &self.alerter, now);
    }

    /// Why copies of files could not be removed.
    pub fn file_removal(&self) -> Option<&Lasting> {
        self.file_removal.as_ref()
    }

    pub fn set_file_removal(&mut self, fault: Option<Fault>, now: Time) {
        self.file_removal = lasting(fault, &self.file_removal, now);
    }

    /// The last panic of each task.
    pub fn panics(&self) -> &[(ComponentRef, Lasting)] {
        &self.panics
    }

    pub fn add_panic(&mut self, task: &ComponentRef, fault: Fault, now: Time) {
        self.panics.retain(|(other, _)| other != task);
        self.panics.push((task.clone(), (fault, now)));
    }

    pub fn forget_panics(&mut self) {
        self.panics.clear();
    }
}
