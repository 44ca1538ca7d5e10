//! Ends a command and its children when the hub is killed, which the hub cannot do itself.
//!
//! The watchdog is a shell that reads a pipe. However the hub ends, the system closes that pipe.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, PipeWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::process::Command;

use super::environment::RUN_VARIABLE;

/// The search is repeated, since a process may start another just before it is ended.
const SCRIPT: &str = r#"
trap '' HUP INT TERM
read -r group run || exit
read -r finished && exit
kill -s KILL -- "-$group"
for round in 1 2 3 4 5; do
    found=$(grep -lsF "$run" /proc/[0-9]*/environ)
    [ -n "$found" ] || exit
    for file in $found; do
        process=${file#/proc/}
        kill -s KILL "${process%/environ}"
    done
done
"#;

/// Ends the run when it is dropped, unless [`Self::release`] was called.
pub struct Watchdog {
    orders: PipeWriter,
    run: String,
    /// Lets other runs share the lock for as long as this one lasts.
    _lock: Option<Arc<File>>,
}

impl Watchdog {
    /// Blocks until the watchdogs of the ended runs that used `lock` are done, also those of an earlier hub.
    /// `None` on a system without a shell.
    pub fn start(lock: &Path, watched: &mut Command) -> io::Result<Option<Self>> {
        let (input, orders) = io::pipe()?;
        let lock = take(lock)?;
        let output = lock.as_deref().map(File::try_clone).transpose()?.map_or(Stdio::null(), Stdio::from);
        let mut shell = Command::new("/bin/sh");
        // It holds the lock as its output. In a group of its own, it outlives a kill of the hub's group.
        shell.args(["-c", SCRIPT]).stdin(input).stdout(output).stderr(Stdio::null()).process_group(0);
        match shell.env_clear().env("PATH", search_path()).current_dir("/").spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            spawned => spawned?,
        };
        let run = format!("{:032x}", fastrand::u128(..));
        watched.env(RUN_VARIABLE, &run);
        Ok(Some(Self { orders, run, _lock: lock }))
    }

    pub fn watch(&mut self, group: u32) -> io::Result<()> {
        self.orders.write_all(format!("{group} {RUN_VARIABLE}={}\n", self.run).as_bytes())
    }

    /// Spares what a finished command has left running on purpose.
    pub fn release(mut self) {
        if let Err(error) = self.orders.write_all(b"finished\n") {
            tracing::debug!(%error, "a command's watchdog had already ended");
        }
    }
}

fn search_path() -> String {
    format!("/usr/bin:/bin:{}", std::env::var("PATH").unwrap_or_default())
}

/// Runs that overlap, as `parallel` allows, share one open file and so its lock.
fn take(lock: &Path) -> io::Result<Option<Arc<File>>> {
    // Not kept in the destination, which is built anew when the configuration is read again.
    static HELD: Mutex<BTreeMap<PathBuf, Weak<File>>> = Mutex::new(BTreeMap::new());

    if let Some(file) = HELD.lock().get(lock).and_then(Weak::upgrade) {
        return Ok(Some(file));
    }
    let locked = || {
        lock.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = File::options().append(true).create(true).open(lock)?;
        file.lock().map(|()| Arc::new(file))
    };
    match locked() {
        Ok(file) => {
            HELD.lock().insert(lock.to_owned(), Arc::downgrade(&file));
            Ok(Some(file))
        }
        Err(error) if crate::actions::disk::is_shortage(&error) => Err(error),
        // Commands must also run from a read-only folder. The old run is still ended within moments.
        Err(error) => {
            tracing::debug!(%error, "a command runs without its lock");
            Ok(None)
        }
    }
}
