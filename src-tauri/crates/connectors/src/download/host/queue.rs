use tokio::sync::{Mutex, Semaphore, SemaphorePermit};

/// How a source's last request went.
#[derive(Clone, Copy, PartialEq)]
pub enum Record {
    Answered,
    Unknown,
    Hung,
}

/// Hands out a number of places. Sources that answered last time wait behind at most two of the others.
pub struct Queue {
    places: Semaphore,
    /// The others pass these one at a time before they join the queue for a place.
    unknown: Mutex<()>,
    hung: Mutex<()>,
}

impl Queue {
    pub fn new(places: usize) -> Self {
        Self { places: Semaphore::new(places), unknown: Mutex::default(), hung: Mutex::default() }
    }

    /// The place is free again when the result is dropped.
    pub async fn wait(&self, record: Record) -> Option<SemaphorePermit<'_>> {
        let _first_of_its_kind = match record {
            Record::Answered => None,
            Record::Unknown => Some(self.unknown.lock().await),
            Record::Hung => Some(self.hung.lock().await),
        };
        self.places.acquire().await.ok()
    }

    pub fn is_full(&self) -> bool {
        self.places.available_permits() == 0
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;
    use tokio::task::yield_now;

    use super::*;

    #[tokio::test]
    async fn a_source_that_answered_overtakes_those_that_may_hang() {
        let (queue, order) = (Queue::new(1), parking_lot::Mutex::new(Vec::new()));
        let records =
            [[Record::Hung; 50], [Record::Unknown; 50]].concat().into_iter().chain([Record::Answered]);
        join_all(records.map(async |record| {
            let _place = queue.wait(record).await;
            order.lock().push(record);
            yield_now().await;
        }))
        .await;
        let order = order.into_inner();
        assert_eq!(order.len(), 101);
        assert!(order[..5].contains(&Record::Answered));
    }
}
