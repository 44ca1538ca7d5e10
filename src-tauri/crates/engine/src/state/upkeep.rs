//! What is remembered for the task that audits and prunes.

use std::sync::Arc;

use tokio::sync::Notify;

use crate::clock::Time;

#[derive(Default)]
pub(crate) struct Upkeep {
    notify: Arc<Notify>,
    last_audit: Option<Time>,
}

impl Upkeep {
    pub fn notify(&self) -> Arc<Notify> {
        self.notify.clone()
    }

    pub fn wake(&self) {
        self.notify.notify_one();
    }

    /// When both stores were last audited whole. `None` if one has been opened since.
    pub fn last_audit(&self) -> Option<Time> {
        self.last_audit
    }

    pub fn note_audit(&mut self, now: Time) {
        self.last_audit = Some(now);
    }

    pub(super) fn audit_soon(&mut self) {
        self.last_audit = None;
        self.wake();
    }
}
