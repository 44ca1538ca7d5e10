//! The system's keyring, which may be absent, or block for as long as its unlock prompt is open.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use keyring_core::Error;
#[cfg(not(windows))]
use keyring_core::api::CredentialStoreApi;
use tokio::sync::Mutex;
use tokio::task::JoinHandle;
use tokio::time::Instant;
use waybill_engine::{Fault, FaultKind, timeout};

#[cfg(target_os = "macos")]
use apple_native_keyring_store::keychain::Store;
#[cfg(windows)]
use windows_native_keyring_store::Store;
#[cfg(target_os = "linux")]
use zbus_secret_service_keyring_store::Store;

const SERVICE: &str = "waybill";
const READ_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer, since a person is usually there to answer the prompt.
const WRITE_TIMEOUT: Duration = Duration::from_secs(45);
/// How long an unanswered prompt is given before another is raised.
const PROMPT_LIFE: Duration = Duration::from_secs(15 * 60);

/// Makes one call at a time, so that prompts and blocked threads do not accumulate.
#[derive(Default)]
pub struct Keyring {
    /// The call that is under way, or whose caller stopped waiting.
    last: Mutex<Option<Call>>,
    ask_again: AtomicBool,
}

struct Call {
    task: Task,
    started: Instant,
    answer: JoinHandle<Result<Option<String>, Error>>,
}

#[derive(Clone, PartialEq)]
struct Task {
    name: String,
    operation: Operation,
}

#[derive(Clone, PartialEq)]
enum Operation {
    Read,
    Write(String),
    Remove,
}

impl Keyring {
    pub async fn get(&self, name: &str) -> Result<Option<String>, Fault> {
        self.call(Task { name: name.to_owned(), operation: Operation::Read }, READ_TIMEOUT).await
    }

    pub async fn set(&self, name: &str, value: &str) -> Result<(), Fault> {
        self.ask_again();
        self.call(
            Task { name: name.to_owned(), operation: Operation::Write(value.to_owned()) },
            WRITE_TIMEOUT,
        )
        .await
        .map(drop)
    }

    /// False if there was no such entry.
    pub async fn remove(&self, name: &str) -> Result<bool, Fault> {
        self.ask_again();
        let task = Task { name: name.to_owned(), operation: Operation::Remove };
        Ok(self.call(task, WRITE_TIMEOUT).await?.is_some())
    }

    /// The next call will not wait behind an unanswered prompt.
    pub fn ask_again(&self) {
        self.ask_again.store(true, Ordering::Relaxed);
    }

    async fn call(&self, task: Task, limit: Duration) -> Result<Option<String>, Fault> {
        timeout(limit, self.call_when_free(task))
            .await
            .unwrap_or_else(|_| Err(unavailable("it did not answer in time")))
    }

    async fn call_when_free(&self, task: Task) -> Result<Option<String>, Fault> {
        let mut last = self.last.lock().await;
        let ask_again = self.ask_again.swap(false, Ordering::Relaxed);
        last.take_if(|call| ask_again || call.started.elapsed() > PROMPT_LIFE);
        loop {
            let call = last.get_or_insert_with(|| task.clone().start());
            let answer = (&mut call.answer).await;
            // The answer to an earlier call for the same task is used, so that a slow unlock still succeeds.
            if last.take().is_some_and(|call| call.task == task) {
                return answer.map_err(unavailable)?.map_err(describe);
            }
        }
    }
}

impl Task {
    fn start(self) -> Call {
        let task = self.clone();
        Call { task, started: Instant::now(), answer: tokio::task::spawn_blocking(move || self.run()) }
    }

    /// `None` if there is no such entry. Only a read gives the secret itself.
    fn run(self) -> Result<Option<String>, Error> {
        // Connects anew each time, since at login the keyring may start after Waybill.
        let store = Store::new()?;
        #[cfg(not(windows))]
        let entry = store.build(SERVICE, &self.name, None)?;
        #[cfg(windows)]
        let entry = super::split::SplitEntry { store: &*store, service: SERVICE, name: &self.name };
        let done = match self.operation {
            Operation::Read => entry.get_password(),
            Operation::Write(value) => return entry.set_password(&value).map(|()| Some(String::new())),
            Operation::Remove => entry.delete_credential().map(|()| String::new()),
        };
        match done {
            Err(Error::NoEntry) => Ok(None),
            done => done.map(Some),
        }
    }
}

fn describe(error: Error) -> Fault {
    match error {
        Error::PlatformFailure(cause) | Error::NoStorageAccess(cause) => unavailable(cause),
        other => {
            Fault::setup("The keyring cannot use that entry", "Store it again with `waybill secret set`.")
                .with_detail(other)
        }
    }
}

/// Passing, so that whatever needs the secret keeps trying and recovers by itself.
fn unavailable(detail: impl std::fmt::Display) -> Fault {
    // macOS also asks before a program reads what another program, or an older version, has stored.
    let remedy = if cfg!(target_os = "macos") {
        "Unlock the login keychain, and choose Always Allow when macOS asks whether Waybill may use it."
    } else {
        "Unlock or start the keyring. Without one, give the secret by `env` or `command`."
    };
    Fault::new(FaultKind::Passing, "The keyring is locked or not running", remedy).with_detail(detail)
}
