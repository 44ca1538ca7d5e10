mod process;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, FaultKind, Handling, OnDoubt, Outcome,
    Receipt, Scope,
};

use self::process::Ended;
use super::envelope::envelope;
use crate::{Context, SettingError, Settings};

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
        Ok(Arc::new(Command {
            name: name.clone(),
            program: resolve(name, name.contains(std::path::is_separator)),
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
            ErrorKind::WouldBlock | ErrorKind::OutOfMemory | ErrorKind::ExecutableFileBusy => {
                Fault::passing(cause)
            }
            ErrorKind::PermissionDenied => {
                Fault::new(FaultKind::Permission, cause, "Make it executable (chmod +x), then retry.")
            }
            _ => {
                Fault::setup(cause, "Install it or give its full path, check a script's #! line, then retry.")
            }
        };
        fault.with_detail(error)
    }

    fn locate(&self) -> io::Result<PathBuf> {
        // Joining leaves an absolute program as it is.
        let folders = std::env::var_os("PATH").unwrap_or_default();
        let found = std::env::split_paths(&folders)
            .map(|folder| folder.join(&self.program))
            .flat_map(|path| [path.with_added_extension(std::env::consts::EXE_EXTENSION), path])
            .find(|path| path.is_file())
            .ok_or(ErrorKind::NotFound)?;
        if is_executable(&found)? { Ok(found) } else { Err(ErrorKind::PermissionDenied.into()) }
    }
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
        let path = self.locate().map_err(|error| self.cannot_start(&error))?;
        Ok(Checked::new(format!("{} exists and is executable.", path.display()), "It was not run."))
    }
}

#[async_trait]
impl Destination for Command {
    fn profile(&self) -> DestinationProfile {
        let usual = DestinationProfile::new(OnDoubt::Resend, self.timeout);
        DestinationProfile { answers: true, handling: Handling::Reads, ..usual }
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        let mut input = match envelope(delivery) {
            Ok(json) => json,
            Err(fault) => return Outcome::Later(fault),
        };
        input.push(b'\n');
        let mut command = tokio::process::Command::new(&self.program);
        command.args(&self.arguments).current_dir(&self.folder);
        match process::run(command, &input, self.timeout).await {
            Ok(ended) => self.sort(ended),
            Err(error) => Outcome::not_done(self.cannot_start(&error)),
        }
    }
}
