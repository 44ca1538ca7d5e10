//! Calls to the file system that may never return, as on a network drive whose server is gone.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use waybill_engine::{Fault, FaultKind, timeout};

/// Runs the calls for one path on another thread, one at a time. A call that hangs cannot be
/// cancelled, so later ones wait for it and take no thread of their own.
pub struct PathWorker {
    path: PathBuf,
    lock: Arc<Mutex<()>>,
}

impl PathWorker {
    /// Long enough to open a file on a disk that has to spin up.
    pub const OPEN_LIMIT: Duration = Duration::from_secs(10);

    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), lock: Arc::default() }
    }

    /// Work that has begun goes on when this future is dropped.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Fault> {
        let lock = self.lock.clone().lock_owned().await;
        let finished = tokio::task::spawn_blocking(move || {
            let _lock = lock;
            work()
        });
        finished.await.map_err(|error| {
            Fault::passing(format!("Work on {} stopped unexpectedly", self.path.display())).with_detail(error)
        })
    }

    /// The limit includes the wait for an earlier call.
    pub async fn run_within<T: Send + 'static>(
        &self,
        limit: Duration,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Fault> {
        timeout(limit, self.run(work)).await.map_err(|_| {
            Fault::new(
                FaultKind::Passing,
                format!("{} does not answer", self.path.display()),
                "Check that its drive is connected. Waybill keeps trying by itself.",
            )
        })?
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};
    use std::sync::mpsc;

    use super::*;

    #[tokio::test]
    async fn calls_behind_one_that_hangs_take_no_thread_and_never_run() {
        let (worker, begun) = (PathWorker::new(Path::new("far")), Arc::new(AtomicU32::new(0)));
        let (release, hang) = mpsc::channel::<()>();
        let limit = Duration::from_millis(5);
        let fault = worker.run_within(limit, move || hang.recv().is_err()).await.expect_err("it hangs");
        assert_eq!(fault.cause, "far does not answer");
        for _ in 0..5 {
            let begun = begun.clone();
            assert!(worker.run_within(limit, move || begun.fetch_add(1, Ordering::SeqCst)).await.is_err());
        }
        drop(release);
        assert_eq!(worker.run(move || begun.load(Ordering::SeqCst)).await, Ok(0));
    }
}
