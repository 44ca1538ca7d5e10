//! How tasks and requests share the engine's state, and wait for each other.

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, watch};

use super::Core;
use crate::changes::StatusVersion;
use crate::clock::DAY;
use crate::files::Files;

/// The lock is never held across an await.
pub(crate) struct Shared {
    core: Mutex<Core>,
    pub files: Files,
    pub status_version: StatusVersion,
    changed: watch::Sender<()>,
}

impl Shared {
    pub fn new(core: Core, files: Files) -> Self {
        Self {
            core: Mutex::new(core),
            files,
            status_version: StatusVersion::default(),
            changed: watch::Sender::new(()),
        }
    }

    /// Holds the lock until the result is dropped, and can only read.
    pub fn look(&self) -> impl Deref<Target = Core> + '_ {
        self.core.lock()
    }

    /// Writes, and tells the watchers.
    pub fn change<T>(&self, write: impl FnOnce(&mut Core) -> T) -> T {
        let result = self.change_quietly(write);
        self.changed.send_replace(());
        result
    }

    /// Writes without telling the watchers. It is for what they cannot see, for what a [`Self::change`] follows
    /// at once, and for a watcher's own writes, which would wake it again for ever.
    pub fn change_quietly<T>(&self, write: impl FnOnce(&mut Core) -> T) -> T {
        write(&mut self.core.lock())
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub async fn until(&self, holds: impl Fn(&Core) -> bool) {
        let mut changes = self.changes();
        while !holds(&self.look()) && changes.changed().await.is_ok() {}
    }
}

/// Wakes a task that waits for work, and tells whether it has any.
#[derive(Default)]
pub(super) struct Wakeup {
    pub notify: Arc<Notify>,
    /// From a wake until the task has found nothing more to do.
    pub is_busy: bool,
}

impl Wakeup {
    pub fn wake(&mut self) {
        self.is_busy = true;
        self.notify.notify_one();
    }
}

/// Returns when `notify` is notified, or after the wait.
pub(crate) async fn sleep_or_wake(notify: &Notify, wait: Duration) {
    tokio::select! {
        biased;
        () = notify.notified() => {}
        () = tokio::time::sleep(wait.min(DAY)) => {}
    }
}
