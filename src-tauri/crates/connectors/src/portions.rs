//! Cuts what one fetch found into batches that the engine can save without holding up its other work.

use std::collections::VecDeque;

use parking_lot::Mutex;
use waybill_engine::{Batch, Fault, Fetch, Offer, Standing};

const BATCH_OFFERS: usize = 500;
const BATCH_BYTES: usize = 4 * 1024 * 1024;

#[derive(Default)]
pub struct Portions(Mutex<Option<Rest>>);

struct Rest {
    offers: VecDeque<Offer>,
    /// All that the fetch found besides its offers.
    last: Batch,
    interim_cursor: String,
    /// A mark of the portion before, which shows whether that was saved.
    follows: String,
}

impl Portions {
    /// The first portion of `whole`. All portions but the last have `interim_cursor`, from which the source
    /// must be able to find the same offers again after a crash.
    pub fn first(&self, mut whole: Batch, interim_cursor: String, fetch: Fetch) -> Batch {
        // Bad input in a source's very first batch would become baseline, and nobody would hear of it.
        let (mut readable, unreadable): (Vec<_>, Vec<_>) = std::mem::take(&mut whole.offers)
            .into_iter()
            .partition(|offer| fetch.cursor.is_some() || !matches!(offer.standing, Standing::Unreadable(_)));
        let most = readable.len().min(BATCH_OFFERS);
        readable.extend(unreadable);
        self.cut(Rest { offers: readable.into(), last: whole, interim_cursor, follows: String::new() }, most)
    }

    /// `None` when the source must look again.
    pub fn next(&self, fetch: Fetch) -> Result<Option<Batch>, Fault> {
        let Some(rest) = self.0.lock().take() else { return Ok(None) };
        Ok(fetch.known.contains(&rest.follows)?.then(|| self.cut(rest, BATCH_OFFERS)))
    }

    fn cut(&self, mut rest: Rest, most: usize) -> Batch {
        let (mut offers, mut bytes) = (Vec::new(), 0);
        while offers.len() < most
            && bytes < BATCH_BYTES
            && let Some(offer) = rest.offers.pop_front()
        {
            bytes += serde_json::to_vec(&offer.content).map_or(0, |json| json.len());
            offers.push(offer);
        }
        if rest.offers.is_empty() {
            return Batch { offers, ..rest.last };
        }
        rest.follows = format!("portion:{:x}", fastrand::u128(..));
        let (marks, cursor) = (vec![rest.follows.clone()], rest.interim_cursor.clone());
        let warnings = rest.last.warnings.clone();
        *self.0.lock() = Some(rest);
        Batch { offers, marks, cursor, warnings, more: true, ..Batch::default() }
    }
}

/// Lets other tasks run now and then, during a long run of questions about keys.
pub async fn pause_at(index: usize) {
    if index % 50 == 49 {
        tokio::task::yield_now().await;
    }
}
