//! A program as `run` and `env` describe it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use waybill_engine::{Checked, Fault, FaultKind};

use super::environment::Environment;
use super::process::{self, Ended, Excess, Group};
use crate::actions::disk;
use crate::saved::digest;
use crate::{Context, PathWorker, SettingError, TextOrSecret};

pub struct Program {
    /// As it is written in the configuration.
    pub name: String,
    path: PathBuf,
    arguments: Vec<PathBuf>,
    environment: Environment,
    folder: PathBuf,
    /// Is held for as long as any process of a run may be alive.
    lock: PathBuf,
    worker: PathWorker,
}

/// Why a program did not run.
pub enum NotStarted {
    /// A secret cannot be read, or the program's drive does not answer.
    Unprepared(Fault),
    /// The system would not start it.
    Failed(Fault),
}

impl From<NotStarted> for Fault {
    fn from(error: NotStarted) -> Self {
        let (NotStarted::Unprepared(fault) | NotStarted::Failed(fault)) = error;
        fault
    }
}

impl Program {
    pub fn new(
        run: &[String],
        env: BTreeMap<String, TextOrSecret>,
        context: &Context,
    ) -> Result<Self, SettingError> {
        let Some((name, arguments)) = run.split_first().filter(|(name, _)| !name.trim().is_empty()) else {
            return Err(SettingError::new("run", "name a program to run"));
        };
        let resolve = |word: &str, is_path| if is_path { context.path(word) } else { PathBuf::from(word) };
        let path = resolve(name, name.contains(std::path::is_separator));
        Ok(Self {
            name: name.clone(),
            worker: PathWorker::new(&path),
            path,
            arguments: arguments.iter().map(|word| resolve(word, word.starts_with("~/"))).collect(),
            environment: Environment::new(env, context)?,
            folder: context.folder.clone(),
            lock: context.folder.join(".running").join(digest(&[&context.name])),
        })
    }

    /// Gives it `input`, and stops it if it runs for longer than `limit`.
    pub async fn run(&self, input: &[u8], limit: Duration, excess: Excess) -> Result<Ended, NotStarted> {
        let variables = self.environment.reveal().await.map_err(NotStarted::Unprepared)?;
        let mut command = tokio::process::Command::new(&self.path);
        command.args(&self.arguments).envs(variables).current_dir(&self.folder);
        let lock = self.lock.clone();
        match self.worker.run_within(PathWorker::OPEN_LIMIT, move || Group::start(command, &lock)).await {
            Ok(Ok(group)) => Ok(process::finish(group, input, limit, excess).await),
            Ok(Err(error)) => Err(NotStarted::Failed(self.cannot_start(&error))),
            // If it does start after all, it is ended at once, and before it has had its input.
            Err(fault) => Err(NotStarted::Unprepared(fault)),
        }
    }

    /// Reads its secrets and looks for it, without running it.
    pub async fn check(&self) -> Result<Checked, Fault> {
        let own_folders = self.environment.reveal().await?.remove("PATH").map(OsString::from);
        let folders = own_folders.or_else(|| std::env::var_os("PATH")).unwrap_or_default();
        let program = self.path.clone();
        let found =
            self.worker.run_within(PathWorker::OPEN_LIMIT, move || locate(&program, &folders)).await?;
        let path = found.map_err(|error| self.cannot_start(&error))?;
        Ok(Checked::new(format!("{} exists and is executable.", path.display()), "It was not run."))
    }

    fn cannot_start(&self, error: &io::Error) -> Fault {
        let cause = format!("{} cannot be started", self.name);
        let fault = match error.kind() {
            _ if disk::is_shortage(error) => Fault::passing(cause),
            ErrorKind::ExecutableFileBusy
            | ErrorKind::Interrupted
            | ErrorKind::BrokenPipe
            | ErrorKind::TimedOut
            | ErrorKind::StaleNetworkFileHandle => Fault::passing(cause),
            ErrorKind::PermissionDenied => {
                Fault::new(FaultKind::Permission, cause, "Make it executable (chmod +x), then retry.")
            }
            _ => {
                Fault::setup(cause, "Install it or give its full path, check a script's #! line, then retry.")
            }
        };
        fault.with_detail(error)
    }
}

fn locate(program: &Path, folders: &OsStr) -> io::Result<PathBuf> {
    // Joining leaves an absolute program as it is.
    let found = std::env::split_paths(folders)
        .map(|folder| folder.join(program))
        .flat_map(|path| [path.with_added_extension(std::env::consts::EXE_EXTENSION), path])
        .find(|path| path.is_file())
        .ok_or(ErrorKind::NotFound)?;
    if is_executable(&found)? { Ok(found) } else { Err(ErrorKind::PermissionDenied.into()) }
}

#[cfg(unix)]
fn is_executable(path: &Path) -> io::Result<bool> {
    Ok(std::os::unix::fs::MetadataExt::mode(&path.metadata()?) & 0o111 != 0)
}

#[cfg(not(unix))]
fn is_executable(path: &Path) -> io::Result<bool> {
    path.try_exists()
}
