//! Secrets that a password manager prints.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::AsyncReadExt;
use waybill_connectors::{Context, launch};
use waybill_engine::{Fault, FaultKind, timeout};

/// Leaves time to type a passphrase, and fits within the time that the engine gives a send.
const TIMEOUT: Duration = Duration::from_secs(20);
const LONGEST_OUTPUT: u64 = 64 * 1024;

/// The first line, since `pass` and its like print notes after it. Faults name only the program: its
/// arguments and its error output may hold the secret.
pub async fn first_line(command: &[String], folder: &Path) -> Result<String, Fault> {
    let Some((program, arguments)) = command.split_first() else {
        return Err(Fault::setup("A secret's command is empty", "Name a program in `command`."));
    };
    let fault = |kind, what: &str| {
        let cause = format!("The command `{program}` that gives a secret {what}");
        Fault::new(kind, cause, "Run it in a terminal to see why, and unlock what it needs.")
    };
    match timeout(TIMEOUT, run(locate(program, folder), arguments, folder)).await {
        Err(_) => Err(fault(FaultKind::Passing, "did not finish in time")),
        Ok(Err(error)) => Err(fault(FaultKind::Setup, "cannot be run").with_detail(error)),
        Ok(Ok((status, _))) if !status.success() => {
            Err(fault(FaultKind::Passing, "failed").with_detail(status))
        }
        Ok(Ok((_, output))) => match output.lines().next() {
            Some(line) if !line.is_empty() => Ok(line.to_owned()),
            _ => Err(fault(FaultKind::Setup, "printed nothing")),
        },
    }
}

/// A bare name is left for the search path.
fn locate(program: &str, folder: &Path) -> PathBuf {
    let path = Context::expand_home(Path::new(program));
    if path.components().count() > 1 { folder.join(path) } else { path }
}

async fn run(program: PathBuf, arguments: &[String], folder: &Path) -> io::Result<(ExitStatus, String)> {
    let mut child = launch::command(&program, &launch::Variables::new(), folder)
        .args(arguments)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()?;
    let mut output = String::new();
    if let Some(stdout) = child.stdout.take() {
        stdout.take(LONGEST_OUTPUT).read_to_string(&mut output).await?;
    }
    if output.len() as u64 == LONGEST_OUTPUT {
        return Err(io::Error::other("it prints 64 KB or more"));
    }
    Ok((child.wait().await?, output))
}
