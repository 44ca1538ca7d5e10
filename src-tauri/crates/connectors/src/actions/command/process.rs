//! Runs a program in a process group of its own, with bounded time and output.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStdin, Command};
use tokio::time::timeout;

/// The start of standard output that is kept.
const OUTPUT_LIMIT: usize = 1 << 20;

/// The end of standard error that is kept, since the cause of a failure comes last.
const ERRORS_LIMIT: usize = 2000;

/// A background process that the program left behind can hold its pipes open for ever.
const LAST_OUTPUT: Duration = Duration::from_secs(1);

pub struct Ended {
    /// An error when the program had to be stopped.
    pub status: io::Result<ExitStatus>,
    pub output: String,
    pub errors: String,
}

/// Ends the whole group when it is dropped while the program still runs.
struct Group {
    child: Box<dyn ChildWrapper>,
    running: bool,
}

impl Drop for Group {
    fn drop(&mut self) {
        if self.running
            && let Err(error) = self.child.start_kill()
        {
            tracing::warn!(%error, "a command's process group could not be ended");
        }
    }
}

/// Fails only when the program did not start.
pub async fn run(command: Command, input: &[u8], limit: Duration) -> io::Result<Ended> {
    let mut group = Group { child: spawn(command)?, running: true };
    let child = &mut group.child;
    let (stdin, stdout, stderr) = (child.stdin().take(), child.stdout().take(), child.stderr().take());
    let (mut output, mut errors) = (Vec::new(), Vec::new());

    let status = {
        let pipes = async {
            // One byte over the limit shows that there was more.
            let keep_start = |bytes: &[u8]| output.extend(bytes.iter().take(OUTPUT_LIMIT + 1 - output.len()));
            let keep_end = |bytes: &[u8]| {
                errors.extend_from_slice(bytes);
                errors.drain(..errors.len().saturating_sub(ERRORS_LIMIT));
            };
            tokio::join!(feed(stdin, input), drain(stdout, keep_start), drain(stderr, keep_end))
        };
        // The program alone: a job object would also wait for what it leaves running on purpose.
        let exit =
            async { timeout(limit, group.child.inner_mut().wait()).await.unwrap_or_else(|_| late(limit)) };
        tokio::pin!(pipes, exit);
        tokio::select! {
            _ = &mut pipes => exit.await,
            status = &mut exit => {
                if status.is_ok() && timeout(LAST_OUTPUT, pipes).await.is_err() {
                    tracing::debug!("a command left a process behind that holds its output open");
                }
                status
            }
        }
    };
    group.running = status.is_err();

    let text = |bytes| String::from_utf8_lossy(bytes).trim_end().to_owned();
    let cut = if output.len() > OUTPUT_LIMIT { "\n[cut off at 1 MB]" } else { "" };
    Ok(Ended { status, output: text(&output) + cut, errors: text(&errors) })
}

fn spawn(mut command: Command) -> io::Result<Box<dyn ChildWrapper>> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::tokio::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::tokio::JobObject);
    command.spawn()
}

fn late(limit: Duration) -> io::Result<ExitStatus> {
    Err(io::Error::new(
        io::ErrorKind::TimedOut,
        format!("still running after {}", humantime::format_duration(limit)),
    ))
}

async fn feed(stdin: Option<ChildStdin>, input: &[u8]) {
    if let Some(mut stdin) = stdin
        && let Err(error) = stdin.write_all(input).await
    {
        // A program need not read its input. Its exit status says how it went.
        tracing::debug!(%error, "a command did not read all its input");
    }
}

/// Reads to the end, so that a talkative program never blocks on a full pipe.
async fn drain(pipe: Option<impl AsyncRead + Unpin>, mut keep: impl FnMut(&[u8])) {
    let Some(mut pipe) = pipe else { return };
    let mut buffer = vec![0; 1 << 16];
    while let Ok(count @ 1..) = pipe.read(&mut buffer).await {
        keep(&buffer[..count]);
    }
}
