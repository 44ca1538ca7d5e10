//! Runs a program in a process group of its own, with bounded time and output.

use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStdin, Command};
use tokio::sync::Notify;
use waybill_engine::timeout;

#[cfg(windows)]
use super::job_object;
#[cfg(unix)]
use super::watchdog::Watchdog;

/// The start of standard output that is kept.
const OUTPUT_LIMIT: usize = 1 << 20;

/// The end of standard error that is kept, since the cause of a failure comes last.
const ERRORS_LIMIT: usize = 2000;

/// A background process that the program left behind can hold its pipes open for ever.
const LAST_OUTPUT: Duration = Duration::from_secs(1);

pub struct Ended {
    /// An error when the program had to be stopped.
    pub status: io::Result<ExitStatus>,
    /// One byte over the limit shows that there was more.
    pub output: Vec<u8>,
    pub errors: String,
}

/// What happens when a program prints more than the limit.
#[derive(Clone, Copy, PartialEq)]
pub enum Excess {
    Discard,
    /// The program is stopped, with [`io::ErrorKind::FileTooLarge`].
    Stop,
}

/// Ends the whole group when it is dropped while the program still runs.
pub struct Group {
    child: Box<dyn ChildWrapper>,
    running: bool,
    #[cfg(unix)]
    watchdog: Option<Watchdog>,
}

impl Group {
    /// May block: on the program's drive, and on `lock` until the last run that used it has ended.
    #[cfg(unix)]
    pub fn start(mut command: Command, lock: &Path) -> io::Result<Self> {
        let watchdog = Watchdog::start(lock, &mut command)?;
        let child = piped(command).wrap(process_wrap::tokio::ProcessGroup::leader()).spawn()?;
        let mut group = Self { child, running: true, watchdog };
        if let (Some(watchdog), Some(leader)) = (&mut group.watchdog, group.child.id()) {
            watchdog.watch(leader)?;
        }
        Ok(group)
    }

    #[cfg(windows)]
    pub fn start(command: Command, _lock: &Path) -> io::Result<Self> {
        Ok(Self { child: job_object::start(piped(command))?, running: true })
    }

    fn note_exit(&mut self) {
        self.running = false;
        #[cfg(unix)]
        if let Some(watchdog) = self.watchdog.take() {
            watchdog.release();
        }
        #[cfg(windows)]
        if let Err(error) = job_object::release(&*self.child) {
            tracing::warn!(%error, "what a command left running is ended with it");
        }
    }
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

/// Gives the program its input, and waits for its end.
pub async fn finish(mut group: Group, input: &[u8], limit: Duration, excess: Excess) -> Ended {
    let child = &mut group.child;
    let (stdin, stdout, stderr) = (child.stdin().take(), child.stdout().take(), child.stderr().take());
    let (mut output, mut errors) = (Vec::new(), Vec::new());

    let too_much = Notify::new();
    let must_stop = |output: &[u8]| excess == Excess::Stop && output.len() > OUTPUT_LIMIT;

    let status = {
        let pipes = async {
            let keep_start = |bytes: &[u8]| {
                output.extend(bytes.iter().take(OUTPUT_LIMIT + 1 - output.len()));
                if must_stop(&output) {
                    too_much.notify_one();
                }
            };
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
            () = too_much.notified() => Err(io::ErrorKind::FileTooLarge.into()),
            status = &mut exit => {
                if status.is_ok() && timeout(LAST_OUTPUT, pipes).await.is_err() {
                    tracing::debug!("a command left a process behind that holds its output open");
                }
                status
            }
        }
    };
    if status.is_ok() {
        group.note_exit();
    }

    // It may have ended before its last output was read.
    let too_large = || io::Error::new(io::ErrorKind::FileTooLarge, "none of its output was used");
    let status = if must_stop(&output) { Err(too_large()) } else { status };
    Ended { status, output, errors: as_text(&errors) }
}

/// `None` if the program did not choose its end. Windows reports a crash or Ctrl-C as a code from
/// 0xC0000000 up, where other systems report a signal.
pub fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code().filter(|code| !cfg!(windows) || code.cast_unsigned() >> 16 != 0xC000)
}

/// Says so if the output was cut.
pub fn as_text(output: &[u8]) -> String {
    let cut = if output.len() > OUTPUT_LIMIT { "\n[cut off at 1 MB]" } else { "" };
    String::from_utf8_lossy(output).trim_end().to_owned() + cut
}

fn piped(mut command: Command) -> CommandWrap {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.into()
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
