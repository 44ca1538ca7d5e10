//! Snapshots for a follower, and the items and jobs that it then asks for by their rows.

use rusqlite::Connection;

use super::viewer::Viewer;
use crate::clock::Time;
use crate::error::Reported;
use crate::store::queue::{self, events};
use crate::store::{SqlResult, items, lineage, tail};
use crate::view::tail::{ItemMark, JobMark, Position, Rows, Snapshot, SnapshotQuery};
use crate::view::v2::{ItemView, JobView, Status, StoreName};
use crate::{Error, History};

impl History {
    pub fn snapshot(&self, query: &SnapshotQuery, status: Status) -> Snapshot {
        // The queue comes first, so that no job is seen before its item.
        let queue = self.read_queue(|db| {
            let last_event = tail::last_event(db)?;
            let new_events = events::entries(db, query.last_event.unwrap_or(last_event), i64::MAX as usize)?;
            Ok((self.job_rows(db, &query.jobs)?, last_event, new_events))
        });
        let (jobs, last_event, new_events) = match queue.reported() {
            Some((jobs, last_event, new_events)) => (Some(jobs), Some(last_event), new_events),
            None => (None, query.last_event, Vec::new()),
        };
        let items = self.read_items(|db| {
            let (rows, mut newly_queued) = (item_rows(db, &query.items)?, Vec::new());
            for (_, id) in &new_events {
                newly_queued.extend(items::row_of(db, id)?.filter(|row| *row <= rows.last_known));
            }
            Ok((rows, newly_queued))
        });
        let (items, newly_queued) = items.reported().unzip();
        let (Status { running, problems, .. }, newly_queued) = (status, newly_queued.unwrap_or_default());
        Snapshot { running, problems, items, jobs, last_event, newly_queued }
    }

    /// One entry for each row, which is `None` if there is no such row.
    pub fn items_at(&self, rows: &[i64]) -> Result<Vec<Option<ItemView>>, Error> {
        let found: Vec<_> = self.read_items(|db| rows.iter().map(|row| items::get(db, *row)).collect())?;
        let exists: Vec<_> = found.iter().map(Option::is_some).collect();
        let mut views = self.item_views(found.into_iter().flatten().collect()).into_iter();
        Ok(exists.into_iter().map(|exists| if exists { views.next() } else { None }).collect())
    }

    /// One entry for each row, which is `None` if there is no such row.
    pub fn jobs_at(&self, rows: &[i64]) -> Result<Vec<Option<JobView>>, Error> {
        self.read_queue(|db| {
            let mut viewer = Viewer::new(db, &self.plan, self.now);
            rows.iter().map(|row| queue::job_at(db, *row)?.map(|job| viewer.view(job)).transpose()).collect()
        })
    }

    fn job_rows(&self, db: &Connection, position: &Position) -> SqlResult<Rows<JobMark>> {
        let (mut viewer, mut open) = (Viewer::new(db, &self.plan, self.now), Vec::new());
        for job in tail::undelivered_jobs(db)? {
            let (state, hold) = viewer.state_of(job.stage, &job.destination)?;
            open.extend(JobMark::new(state, hold, job.attempts).map(|mark| (job.row, mark)));
        }
        rows(db, StoreName::Queue, position, open)
    }
}

fn item_rows(db: &Connection, position: &Position) -> SqlResult<Rows<ItemMark>> {
    let marked = |(row, state, needs_review)| Some((row, ItemMark::new(state, needs_review)?));
    rows(db, StoreName::Items, position, tail::open_items(db)?.into_iter().filter_map(marked).collect())
}

fn rows<M>(db: &Connection, name: StoreName, position: &Position, open: Vec<(i64, M)>) -> SqlResult<Rows<M>> {
    let (store, last) = (lineage::own(db)?.id, tail::last_row_before(db, name, Time::NEVER)?);
    let last_known = match &position.known {
        Some((known, row)) if *known == store && *row <= last => *row,
        // Row numbers mean nothing in another store, or in an older copy of this one.
        _ => tail::last_row_before(db, name, position.looked.into())?,
    };
    Ok(Rows { store, last_known, last, open })
}
