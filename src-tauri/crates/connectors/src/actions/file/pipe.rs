//! A named pipe forgets what nobody has read, so a line counts as delivered only once it was read.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, ioctl_fionread};
use waybill_engine::{Fault, FaultKind, Outcome, Receipt};

use crate::actions::disk;

/// A reader in a shell loop closes the pipe and opens it again for each line.
const READER_RETURNS: Duration = Duration::from_millis(500);
const SHORTEST_PAUSE: Duration = Duration::from_micros(100);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

pub fn open(path: &Path) -> Result<File, Fault> {
    let began = Instant::now();
    loop {
        match rustix::fs::open(path, OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty()) {
            Ok(pipe) => return Ok(pipe.into()),
            Err(Errno::NXIO) if began.elapsed() < READER_RETURNS => sleep(LONGEST_PAUSE),
            Err(Errno::NXIO) => return Err(no_reader(path)),
            Err(error) => return Err(disk::fault(path, &error.into())),
        }
    }
}

pub fn send(pipe: &File, path: &Path, line: &[u8], timeout: Duration) -> Outcome {
    let shown = path.display();
    match transfer(pipe, line, timeout) {
        Ok(End::Read) => Outcome::Delivered(Receipt::new(format!("Read from the pipe {shown}"))),
        Ok(End::ReaderLeft { bytes_read: 0 }) => Outcome::Later(no_reader(path)),
        Ok(End::ReaderLeft { bytes_read }) => Outcome::InDoubt(
            reader_fault(format!("The reader of the pipe {shown} left in the middle of a message"))
                .with_detail(format!("it read {bytes_read} of {} bytes", line.len())),
        ),
        // What is in the pipe stays there for as long as the reader holds it open.
        Ok(End::TimedOut) => {
            Outcome::InDoubt(reader_fault(format!("The reader of the pipe {shown} does not read")))
        }
        Err(error) => Outcome::InDoubt(disk::fault(path, &error)),
    }
}

enum End {
    Read,
    ReaderLeft { bytes_read: usize },
    TimedOut,
}

fn transfer(mut pipe: &File, line: &[u8], timeout: Duration) -> io::Result<End> {
    let (began, mut written, mut pause) = (Instant::now(), 0, SHORTEST_PAUSE);
    let mut reader_seen = began;
    loop {
        match pipe.write(&line[written..]) {
            Ok(0) => {}
            Ok(count) => (written, pause) = (written + count, SHORTEST_PAUSE),
            Err(error) if is_momentary(&error) => {}
            Err(error) => return Err(error),
        }
        if has_reader(pipe)? {
            reader_seen = Instant::now();
        }
        let unread = ioctl_fionread(pipe)? as usize;
        if written == line.len() && unread == 0 {
            return Ok(End::Read);
        }
        if reader_seen.elapsed() >= READER_RETURNS {
            return Ok(End::ReaderLeft { bytes_read: written.saturating_sub(unread) });
        }
        if began.elapsed() >= timeout {
            return Ok(End::TimedOut);
        }
        sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

/// The pipe is full, or has no reader just now.
fn is_momentary(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::BrokenPipe | ErrorKind::Interrupted)
}

fn has_reader(pipe: &File) -> io::Result<bool> {
    let mut watched = [PollFd::new(pipe, PollFlags::OUT)];
    rustix::io::retry_on_intr(|| poll(&mut watched, Some(&Timespec::default())))?;
    Ok(!watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP))
}

fn no_reader(path: &Path) -> Fault {
    let cause = format!("Nothing reads the pipe {}", path.display());
    Fault::new(FaultKind::Passing, cause, "Start the program that reads it. Waybill tries again by itself.")
}

fn reader_fault(cause: String) -> Fault {
    Fault::new(FaultKind::Passing, cause, "Check the program that reads it.")
}
