mod process;
#[cfg(unix)]
mod watchdog;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, FaultKind, Handling, Message, OnDoubt,
    Outcome, Receipt, Scope,
};

use self::process::{Ended, Group};
use super::{disk, envelope};
use crate::saved::digest;
use crate::{Context, PathWorker, SettingError, Settings};

const TIMEOUT: Duration = Duration::from_secs(600);

/// `EX_TEMPFAIL` of sysexits.h.
const TRY_LATER: i32 = 75;

/// Runs a script or an agent, with the message and its item as JSON on standard input.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Command")]
pub struct CommandSettings {
    /// The program, then each argument. No shell reads them. Exit status 0 means done, and 75 try later.
    #[schemars(title = "Program and arguments")]
    run: Vec<String>,
}

impl Settings for CommandSettings {
    type Connector = dyn Destination;
    const TYPE: &'static str = "command";

    fn build(self, context: &Context) -> Result<Arc<dyn Destination>, SettingError> {
        let Some((name, arguments)) = self.run.split_first().filter(|(name, _)| !name.trim().is_empty())
        else {
            return Err(SettingError::new("run", "name a program to run"));
        };
        let resolve = |word: &str, is_path| if is_path { context.path(word) } else { PathBuf::from(word) };
        let program = resolve(name, name.contains(std::path::is_separator));
        Ok(Arc::new(Command {
            name: name.clone(),
            worker: PathWorker::new(&program),
            program,
            lock: context.folder.join(".running").join(digest(&[&context.name])),
            arguments: arguments.iter().map(|word| resolve(word, word.starts_with("~/"))).collect(),
            folder: context.folder.clone(),
            timeout: context.timeout.unwrap_or(TIMEOUT),
        }))
    }
}

struct Command {
    /// The program as it is written in the configuration.
    name: String,
    program: PathBuf,
    arguments: Vec<PathBuf>,
    folder: PathBuf,
    /// Is held for as long as any process of a run may be alive.
    lock: PathBuf,
    worker: PathWorker,
    timeout: Duration,
}

impl Command {
    fn sort(&self, Ended { status, output, errors }: Ended) -> Outcome {
        let name = &self.name;
        let explain = |fault: Fault, how: String| {
            fault.with_detail(if errors.is_empty() { how } else { format!("{how}: {errors}") })
        };
        let status = match status {
            Ok(status) => status,
            Err(error) => {
                let remedy =
                    "Look at what it did, then resend or dismiss. If it needs longer, raise the timeout.";
                let fault =
                    Fault::new(FaultKind::Passing, format!("{name} timed out and was stopped"), remedy);
                return Outcome::InDoubt(explain(fault, error.to_string()));
            }
        };
        let how = status.to_string();
        match status.code() {
            Some(0) => {
                Outcome::Delivered(Receipt { proof: format!("{name} exited with 0"), output: Some(output) })
            }
            Some(TRY_LATER) => {
                Outcome::Later(explain(Fault::passing(format!("{name} asks to run later")), how))
            }
            Some(_) => {
                let fault =
                    Fault::setup(format!("{name} failed"), "Mend what its error output names, then retry.");
                Outcome::Refused(Scope::Message, explain(fault, how))
            }
            None => {
                let remedy = "Look at what it did, then resend or dismiss.";
                let fault = Fault::new(FaultKind::Passing, format!("{name} was ended by a signal"), remedy);
                Outcome::InDoubt(explain(fault, how))
            }
        }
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

fn locate(program: &Path) -> io::Result<PathBuf> {
    // Joining leaves an absolute program as it is.
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&folders)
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

#[async_trait]
impl Access for Command {
    async fn check(&self) -> Result<Checked, Fault> {
        let program = self.program.clone();
        let found = self.worker.run_within(PathWorker::OPEN_LIMIT, move || locate(&program)).await?;
        let path = found.map_err(|error| self.cannot_start(&error))?;
        Ok(Checked::new(format!("{} exists and is executable.", path.display()), "It was not run."))
    }
}

#[async_trait]
impl Destination for Command {
    fn profile(&self) -> DestinationProfile {
        let usual = DestinationProfile::new(OnDoubt::Resend, self.timeout);
        DestinationProfile { answers: true, handling: Handling::Reads, ..usual }
    }

    fn allows_parallel(&self) -> bool {
        true
    }

    fn carries_files(&self) -> bool {
        true
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        self.send_message(delivery, &Message::default()).await
    }

    async fn send_message(&self, delivery: &Delivery, message: &Message) -> Outcome {
        let input = envelope::write(envelope::for_command, delivery, message).await;
        let mut command = tokio::process::Command::new(&self.program);
        command.args(&self.arguments).current_dir(&self.folder);
        let lock = self.lock.clone();
        match self.worker.run_within(PathWorker::OPEN_LIMIT, move || Group::start(command, &lock)).await {
            Ok(Ok(group)) => self.sort(process::finish(group, &input, self.timeout).await),
            Ok(Err(error)) => Outcome::not_done(self.cannot_start(&error)),
            // If it does start after all, it is ended at once, and before it has had its input.
            Err(fault) => Outcome::Later(fault),
        }
    }
}
