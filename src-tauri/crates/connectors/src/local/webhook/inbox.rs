//! Where requests wait until the engine has saved their items.

use std::collections::VecDeque;
use std::mem::take;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, sleep_until};
use waybill_engine::{Batch, BatchFate, Offer, Refusals, Remark};

use super::refusal::Refusal;

const BATCH_BYTES: usize = 4 << 20;
/// A flood of refused requests causes no more than one write in this time.
const REFUSALS_EVERY: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Inbox {
    state: Mutex<State>,
    wakeup: Notify,
}

#[derive(Default)]
struct State {
    is_open: bool,
    wants_fetch: bool,
    waiting: VecDeque<Waiting>,
    /// The requests of the last batch, in its order.
    offered: Vec<Reply>,
    refusals: Refusals,
    /// No fetch has been tried since one of them came.
    has_new_refusals: bool,
    last_batch: Option<Instant>,
    /// How many requests were told to come again, and how many of them the last batch reported.
    unsaved: u64,
    unsaved_in_batch: u64,
}

struct Waiting {
    offer: Offer,
    bytes: usize,
    reply: Reply,
}

/// The item's id, or `None` if it was not saved.
type Reply = oneshot::Sender<Option<String>>;

pub enum Saving {
    Saved {
        item: String,
    },
    Failed,
    /// The source was edited, disabled or removed, and has saved nothing of the request.
    Closed,
}

impl Inbox {
    pub fn open(&self) {
        self.state.lock().is_open = true;
        self.hint();
    }

    pub fn close(&self) {
        let mut state = self.state.lock();
        state.is_open = false;
        state.waiting.clear();
        state.offered.clear();
    }

    /// `bytes` is the size of the request. If this future is dropped before a batch takes the offer, none will.
    pub async fn save(&self, offer: Offer, bytes: usize) -> Saving {
        let (reply, replied) = oneshot::channel();
        {
            let mut state = self.state.lock();
            if !state.is_open {
                return Saving::Closed;
            }
            state.waiting.retain(|waiting| !waiting.reply.is_closed());
            state.waiting.push_back(Waiting { offer, bytes, reply });
        }
        self.hint();
        replied
            .await
            .map_or(Saving::Closed, |item| item.map_or(Saving::Failed, |item| Saving::Saved { item }))
    }

    pub fn count(&self, refusal: Refusal) {
        let mut state = self.state.lock();
        match refusal {
            Refusal::NotSaved => state.unsaved += 1,
            _ => {
                *state.refusals.counts.entry(refusal.cause().to_owned()).or_default() += 1;
                state.refusals.needs_human |= refusal.needs_human();
                state.has_new_refusals = true;
            }
        }
        self.wakeup.notify_one();
    }

    /// Asks for a fetch at once.
    pub fn hint(&self) {
        self.state.lock().wants_fetch = true;
        self.wakeup.notify_one();
    }

    pub async fn changed(&self) {
        loop {
            let refusals_due = {
                let state = self.state.lock();
                if state.wants_fetch {
                    return;
                }
                let due = state.last_batch.map_or_else(Instant::now, |last| last + REFUSALS_EVERY);
                state.has_new_refusals.then_some(due)
            };
            match refusals_due {
                Some(due) => tokio::select! {
                    () = sleep_until(due) => return,
                    () = self.wakeup.notified() => {}
                },
                None => self.wakeup.notified().await,
            }
        }
    }

    pub fn next_batch(&self) -> Batch {
        let (mut state, mut batch, mut bytes) = (self.state.lock(), Batch::default(), 0);
        state.offered.clear();
        while bytes < BATCH_BYTES
            && let Some(waiting) = state.waiting.pop_front()
        {
            if !waiting.reply.is_closed() {
                bytes += waiting.bytes;
                batch.offers.push(waiting.offer);
                state.offered.push(waiting.reply);
            }
        }
        batch.progress =
            (!state.is_open).then(|| "requests are taken only while Waybill keeps running".into());
        state.unsaved_in_batch = state.unsaved;
        batch.remarks.extend((state.unsaved > 0).then(|| unsaved_remark(state.unsaved)));
        state.wants_fetch = !state.waiting.is_empty();
        batch
    }

    pub fn refusals(&self) -> Refusals {
        self.state.lock().refusals.clone()
    }

    pub fn settle(&self, fate: BatchFate) {
        let mut state = self.state.lock();
        (state.last_batch, state.has_new_refusals) = (Some(Instant::now()), false);
        let mut replies = take(&mut state.offered);
        let mut items = match fate {
            BatchFate::Saved { items } => {
                state.refusals = Refusals::default();
                state.unsaved -= take(&mut state.unsaved_in_batch);
                items.into_iter()
            }
            BatchFate::NotSaved => {
                state.wants_fetch = false;
                replies.extend(state.waiting.drain(..).map(|waiting| waiting.reply));
                Vec::new().into_iter()
            }
        };
        for reply in replies {
            // A sender that has gone needs no answer.
            drop(reply.send(items.next()));
        }
    }
}

fn unsaved_remark(count: u64) -> Remark {
    let requests = if count == 1 { "1 request was".to_owned() } else { format!("{count} requests were") };
    Remark::Note(format!(
        "{requests} answered with 503 and not saved. Not every sender tries again by itself."
    ))
}
