//! A program as `run` and `env` describe it.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{PathBuf, is_separator};
use std::time::Duration;

use waybill_engine::{Checked, Fault, FaultKind};

use super::environment::Environment;
use super::process::{self, Ended, Excess, Group};
use crate::actions::disk;
use crate::saved::digest;
use crate::{Context, PathWorker, SettingError, TextOrSecret, launch};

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
        let path = resolve(name, name.contains(is_separator));
        let is_in_home =
            |word: &str| word.strip_prefix('~').is_some_and(|rest| rest.starts_with(is_separator));
        Ok(Self {
            name: name.clone(),
            worker: PathWorker::new(&path),
            path,
            arguments: arguments.iter().map(|word| resolve(word, is_in_home(word))).collect(),
            environment: Environment::new(env, context)?,
            folder: context.folder.clone(),
            lock: context.folder.join(".running").join(digest(&[&context.name])),
        })
    }

    /// Gives it `input`, and stops it if it runs for longer than `limit`.
    pub async fn run(&self, input: &[u8], limit: Duration, excess: Excess) -> Result<Ended, NotStarted> {
        let variables = self.environment.reveal().await.map_err(NotStarted::Unprepared)?;
        let (path, arguments) = (self.path.clone(), self.arguments.clone());
        let (folder, lock) = (self.folder.clone(), self.lock.clone());
        let start = move || {
            let mut command = launch::command(&path, &variables, &folder);
            command.args(arguments);
            Group::start(command, &lock)
        };
        match self.worker.run_within(PathWorker::OPEN_LIMIT, start).await {
            Ok(Ok(group)) => Ok(process::finish(group, input, limit, excess).await),
            Ok(Err(error)) => Err(NotStarted::Failed(self.cannot_start(&error))),
            // If it does start after all, it is ended at once, and before it has had its input.
            Err(fault) => Err(NotStarted::Unprepared(fault)),
        }
    }

    /// Reads its secrets and looks for it, without running it.
    pub async fn check(&self) -> Result<Checked, Fault> {
        let (program, variables) = (self.path.clone(), self.environment.reveal().await?);
        let locate = move || launch::locate(&program, &variables);
        let found = self.worker.run_within(PathWorker::OPEN_LIMIT, locate).await?;
        let path = found.map_err(|error| self.cannot_start(&error))?;
        Ok(Checked::new(format!("{} exists and is executable.", path.display()), "It was not run."))
    }

    fn cannot_start(&self, error: &io::Error) -> Fault {
        let cause = format!("{} cannot be started", self.name);
        let fault = match error.kind() {
            _ if disk::is_shortage(error) || disk::is_in_use(error) => Fault::passing(cause),
            ErrorKind::ExecutableFileBusy
            | ErrorKind::Interrupted
            | ErrorKind::BrokenPipe
            | ErrorKind::TimedOut
            | ErrorKind::StaleNetworkFileHandle => Fault::passing(cause),
            _ if cfg!(windows) => Fault::setup(
                cause,
                "Install it or give its full path, then retry. Unless it is an .exe, .bat or .cmd file, put \
                 the program that runs it first, such as python.",
            ),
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
