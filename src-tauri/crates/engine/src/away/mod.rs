//! Tells a person who is away from the desktop. Alerts and the heartbeat go straight to their connectors, so
//! they work with both stores down.

pub(crate) mod alerts;
mod due;
pub(crate) mod heartbeat;
mod record;
pub(crate) mod sending;
mod test_alert;
pub(crate) mod waiting;
pub(crate) mod wording;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use record::{Record, RecordFile};
use sending::Failure;

use crate::clock::Time;
use crate::health::notified::{HOLDS, is_one_of};
use crate::state::Lasting;
use crate::view::{ComponentKind, ComponentRef};
use crate::{Content, Plan};

#[derive(Default)]
pub(crate) struct Away {
    record: Record,
    /// Locked from reading the record until it is written, so that an older one never replaces a newer.
    file: Arc<tokio::sync::Mutex<RecordFile>>,
    /// The destinations to which an alert is on its way.
    sending: BTreeSet<String>,
    /// By destination.
    pub unsent_alerts: BTreeMap<String, Failure>,
    /// The answers to commands from a chat, by source.
    pub unsent_answers: BTreeMap<String, Failure>,
    pub unsaved_record: Option<Lasting>,
    pub failed_heartbeat: Option<Failure>,
    pub last_heartbeat: Option<Time>,
}

impl Away {
    pub fn load(folder: &Path) -> Self {
        let (file, record) = RecordFile::read(folder);
        Self { record, file: Arc::new(file.into()), ..Self::default() }
    }

    /// Call it when `new` replaces `old`.
    pub fn follow(&mut self, old: &Plan, new: &Plan) {
        self.record.follow_renames(new);
        if old.alerts != new.alerts {
            self.sending.clear();
        }
        let is_used = |name: &String| new.alerts.contains(name) && new.destinations[name].enabled;
        self.unsent_alerts.retain(|name, _| is_used(name));
        let has_control = |name: &String| {
            new.sources.get(name).is_some_and(|it| it.enabled && it.connector.control().is_some())
        };
        self.unsent_answers.retain(|name, _| has_control(name));
        if old.heartbeat != new.heartbeat {
            self.failed_heartbeat = None;
        }
        self.retry_now();
    }

    /// Ends the waits after failures, except those that a service named.
    pub fn retry_now(&mut self) {
        let unsent = self.unsent_alerts.values_mut().chain(self.unsent_answers.values_mut());
        unsent.chain(&mut self.failed_heartbeat).for_each(Failure::end_own_wait);
    }

    pub fn is_sending(&self) -> bool {
        !self.sending.is_empty()
    }

    /// Whether an item is one of the latest alerts, which a source has read where it was sent.
    pub fn is_own_alert(&self, content: &Content) -> bool {
        content.text.as_ref().is_some_and(|text| self.record.has_sent(text))
    }
}

/// Whether a problem is trouble with this destination. A store that is down and a rule's holds only affect it.
pub(crate) fn is_about(problem_id: &str, affects: &[ComponentRef], destination: &str) -> bool {
    !problem_id.starts_with("store:")
        && !is_one_of(problem_id, &HOLDS)
        && affects.iter().any(|each| each.kind == ComponentKind::Destination && each.name == destination)
}
