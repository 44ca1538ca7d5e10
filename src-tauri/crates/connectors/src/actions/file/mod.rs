mod append;
#[cfg(unix)]
mod pipe;
mod target;

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use schemars::JsonSchema;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, OnDoubt, Outcome, Receipt,
};

use self::append::Appender;
use self::target::Target;
use super::disk;
use crate::{Context, PathWorker, SettingError, Settings};

/// Appends each message to a text file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "File")]
pub struct FileSettings {
    /// It is made if it does not exist, and so is its folder.
    #[schemars(title = "File", extend("x-path" = "new_file"))]
    path: String,
}

impl Settings for FileSettings {
    type Connector = dyn Destination;
    const TYPE: &'static str = "file";

    fn build(self, context: &Context) -> Result<Arc<dyn Destination>, SettingError> {
        if self.path.trim().is_empty() || self.path.ends_with(std::path::is_separator) {
            return Err(SettingError::new("path", "the path must name a file"));
        }
        let mark = URL_SAFE_NO_PAD.encode(&Sha256::digest(&context.name)[..12]);
        let path = context.path(&self.path);
        Ok(Arc::new(FileDestination {
            worker: PathWorker::new(&path),
            appender: Appender { path, mark: context.folder.join(".appending").join(mark) },
            timeout: context.timeout.unwrap_or(disk::TIMEOUT),
        }))
    }
}

struct FileDestination {
    appender: Appender,
    worker: PathWorker,
    timeout: Duration,
}

#[async_trait]
impl Access for FileDestination {
    async fn check(&self) -> Result<Checked, Fault> {
        let path = self.appender.path.clone();
        self.worker.run_within(PathWorker::OPEN_LIMIT, move || target::check(&path)).await?
    }
}

#[async_trait]
impl Destination for FileDestination {
    fn profile(&self) -> DestinationProfile {
        let writes = Some(self.appender.path.clone());
        DestinationProfile { writes, ..DestinationProfile::new(OnDoubt::Resend, self.timeout) }
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        // Opening is a step of its own, so that an open that returns too late writes nothing.
        let path = self.appender.path.clone();
        let opening =
            self.worker.run_within(self.timeout.min(PathWorker::OPEN_LIMIT), move || Target::open(&path));
        let target = match opening.await.flatten() {
            Ok(target) => target,
            Err(fault) => return Outcome::not_done(fault),
        };
        let (appender, job, timeout) = (self.appender.clone(), delivery.id.clone(), self.timeout);
        let line = format!("{}\n", delivery.text.strip_suffix('\n').unwrap_or(&delivery.text));
        // A pipe keeps to the time-out by itself, and then knows more about what became of the line.
        let limit = timeout.saturating_add(Duration::from_secs(1));
        let writing =
            self.worker.run_within(limit, move || write(target, &appender, &job, line.as_bytes(), timeout));
        writing.await.unwrap_or_else(Outcome::InDoubt)
    }
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn write(target: Target, appender: &Appender, job: &str, line: &[u8], timeout: Duration) -> Outcome {
    let path = &appender.path;
    let written = match target {
        Target::Regular(file) => appender.append(file, job, line),
        Target::Device(mut device) => {
            device.write_all(line).map(|()| Receipt::new(format!("Written to the device {}", path.display())))
        }
        #[cfg(unix)]
        Target::Pipe(file) => return pipe::send(&file, path, line, timeout),
    };
    written.map_or_else(|error| Outcome::not_done(disk::fault(path, &error)), Outcome::Delivered)
}
