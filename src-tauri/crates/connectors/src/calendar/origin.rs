//! Where a calendar comes from.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use waybill_engine::Fault;

use super::model::Calendar;
use super::parse;
use crate::PathWorker;
use crate::download::{self, LARGEST_DOWNLOAD, Remote, Validators, Wanted};
use crate::local::disk;
use crate::local::watch::{Target, Watch};
use crate::saved::digest;

pub const CALENDAR: Wanted = Wanted {
    noun: "calendar",
    media_types: "text/calendar, */*;q=0.8",
    remedy: "Copy the calendar's iCal address from its sharing settings again, and put it in the source's `url`.",
};
const EXPORT: &str = "Export the calendar again as an .ics file, or correct the source's path.";

pub enum Origin {
    Web(Box<Remote>),
    File { path: PathBuf, worker: PathWorker, watch: Watch },
}

/// `None` when the calendar has not changed.
pub type Refreshed = Option<(Calendar, Validators)>;

impl Origin {
    pub fn file(path: PathBuf) -> Self {
        Self::File { worker: PathWorker::new(&path), watch: Watch::new(Target::File(path.clone())), path }
    }

    pub fn place(&self) -> String {
        match self {
            Self::Web(remote) => remote.place(),
            Self::File { path, .. } => path.display().to_string(),
        }
    }

    /// Leaves out the events that ended before `horizon`.
    pub async fn read(
        &self,
        last: Option<&Validators>,
        horizon: i64,
        now: Timestamp,
    ) -> Result<Refreshed, Fault> {
        let (bytes, content_type, validators, name, remedy) = match self {
            Self::Web(remote) => {
                let Some((_, got)) = remote.get(last, now).await? else { return Ok(None) };
                let name = format!("The calendar at {}", got.at.host_str().unwrap_or_default());
                let (content_type, validators) = (got.content_type().to_owned(), got.strict_validators());
                (got.reply.body, content_type, validators, name, CALENDAR.remedy)
            }
            Self::File { path, worker, watch } => {
                watch.reset();
                let file = path.clone();
                let read = worker.run_within(PathWorker::OPEN_LIMIT, move || read_file(&file)).await?;
                let (bytes, validators) = read.map_err(|error| disk::fault(path, &error))?;
                if last == Some(&validators) {
                    return Ok(None);
                }
                (bytes, String::new(), validators, format!("The calendar {}", path.display()), EXPORT)
            }
        };
        download::parse(move || {
            let calendar = match bytes.len() > LARGEST_DOWNLOAD {
                true => Err("it is larger than the limit of 20 MB"),
                false => parse::calendar(&bytes, &content_type, horizon),
            };
            let calendar =
                calendar.map_err(|why| Fault::setup(format!("{name} cannot be read: {why}"), remedy))?;
            Ok(Some((calendar, validators)))
        })
        .await
    }
}

/// Stops one byte past the limit.
fn read_file(path: &Path) -> io::Result<(Vec<u8>, Validators)> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LARGEST_DOWNLOAD as u64 + 1).read_to_end(&mut bytes)?;
    let validators = Validators { etag: Some(digest(&[&bytes])), ..Validators::default() };
    Ok((bytes, validators))
}
