//! Whether the engine is started, paused or stopping.

use crate::clock::Time;

/// How much the engine does once it is started.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Run {
    Everything,
    /// Fetches from each source once, and delivers.
    Once,
    /// Drains and delivers, but fetches nothing.
    Deliveries,
}

#[derive(Default)]
pub(crate) struct Activity {
    run: Option<Run>,
    is_stopping: bool,
    paused_since: Option<Time>,
}

impl Activity {
    /// `None` until the engine is started.
    pub fn run(&self) -> Option<Run> {
        self.run
    }

    pub fn runs_everything(&self) -> bool {
        self.run == Some(Run::Everything)
    }

    pub fn is_stopping(&self) -> bool {
        self.is_stopping
    }

    pub fn is_paused(&self) -> bool {
        self.paused_since.is_some()
    }

    pub fn paused_since(&self) -> Option<Time> {
        self.paused_since
    }

    pub(super) fn start(&mut self, run: Run) {
        self.run = Some(run);
    }

    pub fn begin_stopping(&mut self) {
        self.is_stopping = true;
    }

    /// `None` resumes.
    pub fn set_paused(&mut self, since: Option<Time>) {
        self.paused_since = since;
    }
}
