//! One process owns a home at a time. The system releases its locks however it ends.

use std::fs::{File, TryLockError};
use std::time::{Duration, Instant};

use crate::{Home, StartError, private};

/// Held by whoever has the stores open, be it for one short command.
const STORES: &str = "stores.lock";
/// Held by a hub as well, so that a second hub knows that waiting is pointless.
const HUB: &str = "hub.lock";

/// Lets a restart overlap the last moments of the hub that it replaces.
const WAIT_FOR_HUB: Duration = Duration::from_secs(1);
/// Outlasts a `send` with its usual wait.
const WAIT_FOR_COMMAND: Duration = Duration::from_secs(60);
pub const POLL: Duration = Duration::from_millis(10);

pub struct Lock {
    _stores: File,
    _hub: Option<File>,
}

impl Lock {
    pub fn for_hub(home: &Home) -> Result<Self, StartError> {
        let hub = take(home, HUB, WAIT_FOR_HUB)?;
        Ok(Self { _stores: take(home, STORES, WAIT_FOR_COMMAND)?, _hub: Some(hub) })
    }

    /// Does not wait, and does not get ahead of a hub that waits.
    pub fn for_command(home: &Home) -> Result<Self, StartError> {
        if Self::is_wanted_by_hub(home) {
            return Err(StartError::Locked);
        }
        Ok(Self { _stores: take(home, STORES, Duration::ZERO)?, _hub: None })
    }

    /// Whether a hub has the home, or waits for it.
    pub fn is_wanted_by_hub(home: &Home) -> bool {
        let file = File::open(home.run_folder().join(HUB));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

fn take(home: &Home, name: &str, wait: Duration) -> Result<File, StartError> {
    let folder = home.run_folder();
    private::create_folder(&folder)
        .and_then(|()| private::restrict(&folder))
        .map_err(StartError::at(&folder))?;
    let path = folder.join(name);
    let file = private::open(&path).map_err(StartError::at(&path))?;
    let deadline = Instant::now() + wait;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(source)) => return Err(StartError::Io { path, source }),
            Err(TryLockError::WouldBlock) if Instant::now() >= deadline => return Err(StartError::Locked),
            Err(TryLockError::WouldBlock) => std::thread::sleep(POLL),
        }
    }
}
