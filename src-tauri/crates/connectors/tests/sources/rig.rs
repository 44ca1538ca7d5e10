//! One source on the real engine.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use waybill_engine::view::Problem;
use waybill_engine::{Batch, Fault, ItemRef, Offer, Presence, Remark, Source, Standing};

use crate::support::{Home, Memory};

pub struct Rig {
    pub home: Home,
    pub memory: Memory,
    pub source: Arc<dyn Source>,
    kind: &'static str,
    keys: Value,
}

impl Rig {
    pub fn new(kind: &'static str, keys: Value) -> Self {
        let home = Home::new();
        Self { source: home.source(kind, keys.clone()), home, memory: Memory::default(), kind, keys }
    }

    /// Forgets all that was not committed.
    pub fn restart(&mut self) {
        self.reconfigure(self.keys.clone());
    }

    pub fn reconfigure(&mut self, keys: Value) {
        self.source = self.home.source(self.kind, keys.clone());
        self.keys = keys;
    }

    pub fn set_clock(&mut self, time: &str) {
        self.memory.now = Some(time.parse().unwrap());
    }

    pub fn now(&self) -> Timestamp {
        self.memory.now.unwrap_or_else(Timestamp::now)
    }

    pub fn pass(&mut self, seconds: i64) {
        self.memory.now = Some(self.now().checked_add(SignedDuration::from_secs(seconds)).unwrap());
    }

    /// Fetches, and commits nothing.
    pub async fn peek(&self) -> Result<Batch, Fault> {
        self.memory.peek(&self.source).await
    }

    pub async fn fault(&self) -> Fault {
        self.peek().await.map(|batch| batch.offers.len()).expect_err("the fetch should fail")
    }

    /// Commits one batch, and leaves in it only the offers that were new.
    pub async fn pull(&mut self) -> Batch {
        self.memory.pull(&self.source).await.unwrap()
    }

    /// The last batch, with the offers and remarks of all.
    pub async fn sync(&mut self) -> Batch {
        self.memory.sync(&self.source).await.unwrap()
    }

    /// Syncs, and gives the labels of what was delivered.
    pub async fn fired(&mut self) -> Vec<String> {
        fired(&self.sync().await)
    }

    pub fn problems(&self) -> Vec<Problem> {
        self.memory.engine.status().problems
    }

    pub async fn presence(&self, offers: &[Offer]) -> Result<Vec<Presence>, Fault> {
        self.source.presence(&offers.iter().map(reference).collect::<Vec<_>>()).await
    }

    /// Fails unless the source wakes by itself after `change` and then has something that fires.
    pub async fn woken_by(&mut self, change: impl FnOnce(&Self)) -> Vec<String> {
        // Starts the watch, so that only a notification can end the next wait.
        self.source.changed(None).now_or_never();
        self.sync().await;
        change(self);
        let woken = async {
            loop {
                self.source.changed(None).await;
                let fired = self.fired().await;
                if !fired.is_empty() {
                    return fired;
                }
            }
        };
        tokio::time::timeout(Duration::from_secs(60), woken).await.expect("the source never woke")
    }
}

pub const NOTHING: [&str; 0] = [];

pub fn reference(offer: &Offer) -> ItemRef {
    ItemRef { key: offer.key.clone(), locator: offer.locator.clone() }
}

/// The title, or else the text, of each offer that fires.
pub fn fired(batch: &Batch) -> Vec<String> {
    let new = batch.offers.iter().filter(|offer| offer.standing == Standing::New);
    new.map(|offer| offer.content.title.clone().or(offer.content.text.clone()).unwrap_or_default()).collect()
}

pub fn unreadable(batch: &Batch) -> Vec<&str> {
    let causes = batch.offers.iter().map(|offer| match &offer.standing {
        Standing::Unreadable(cause) => Some(cause.as_str()),
        _ => None,
    });
    causes.flatten().collect()
}

/// Why each offer that was held back on a guess did not fire.
pub fn guesses(batch: &Batch) -> Vec<&str> {
    let reasons = batch.offers.iter().map(|offer| match &offer.standing {
        Standing::Quiet(why) => Some(why.as_str()),
        _ => None,
    });
    reasons.flatten().collect()
}

pub fn past(batch: &Batch) -> usize {
    batch.offers.iter().filter(|offer| offer.standing == Standing::Past).count()
}

pub fn gaps(batch: &Batch) -> Vec<&str> {
    let gaps = batch.remarks.iter().map(|remark| match remark {
        Remark::Gap(text) => Some(text.as_str()),
        Remark::Note(_) => None,
    });
    gaps.flatten().collect()
}

#[track_caller]
pub fn assert_says(text: impl ToString, words: &str) {
    let text = text.to_string();
    assert!(text.contains(words), "{text:?} lacks {words:?}");
}
