//! The log: two files of bounded size, with no secret in them.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use parking_lot::Mutex;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::secrets::REDACTOR;
use crate::{Home, private};

const ROTATE_AT: u64 = 1024 * 1024;

/// Sends this process's `tracing` events and panics to the home's log. Later calls do nothing.
pub fn init(home: &Home) {
    let log = Log { path: home.log_path(), writing: Mutex::new(()) };
    // Other crates' events may quote what goes over the wire.
    let ours = Targets::new().with_target("waybill", Level::INFO);
    let lines =
        tracing_subscriber::fmt::layer().log_internal_errors(false).with_writer(std::sync::Arc::new(log));
    if tracing_subscriber::registry().with(lines).with(ours).try_init().is_ok() {
        std::panic::set_hook(Box::new(|panic| {
            tracing::error!("{panic}");
            eprintln!("{}", REDACTOR.redact(&panic.to_string()));
        }));
    }
}

struct Log {
    path: PathBuf,
    writing: Mutex<()>,
}

/// Each call gets one whole event. Events are rare, so the file is opened anew for each, and the log
/// outlives being deleted.
impl Write for &Log {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let line = REDACTOR.redact(&String::from_utf8_lossy(event));
        let _writing = self.writing.lock();
        if fs::metadata(&self.path).is_ok_and(|file| file.len() >= ROTATE_AT) {
            fs::rename(&self.path, self.path.with_extension("log.1"))?;
        }
        private::open(&self.path)?.write_all(line.as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rotates_and_blanks_secrets() {
        let folder = tempfile::tempdir().unwrap();
        let log = Log { path: folder.path().join("waybill.log"), writing: Mutex::new(()) };
        REDACTOR.add("planted-in-the-log");
        let event = format!("{} planted-in-the-log\n", "x".repeat(100_000));
        for _ in 0..40 {
            (&log).write_all(event.as_bytes()).unwrap();
        }
        let files: Vec<_> = fs::read_dir(folder.path()).unwrap().map(|file| file.unwrap().path()).collect();
        assert_eq!(files.len(), 2);
        for text in files.iter().map(|file| fs::read_to_string(file).unwrap()) {
            assert!(text.len() < ROTATE_AT as usize + event.len());
            assert!(!text.contains("planted"));
        }
    }
}
