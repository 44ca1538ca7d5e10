//! Name look-ups. The system's call blocks and cannot be cancelled, so each gets a thread of its own: on
//! Tokio's blocking pool, those that hang would hold up every file and every other name.

use std::collections::BTreeMap;
use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use tokio::sync::{Semaphore, oneshot};

use super::socket_share;

pub(super) struct Resolver;

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        static LOOKUPS: LazyLock<Lookups> = LazyLock::new(|| Lookups::new(socket_share()));

        Box::pin(async move {
            let ask = |name: &str| (name, 0).to_socket_addrs().map(Vec::from_iter);
            Ok(Box::new(LOOKUPS.run(name.as_str(), ask).await?.into_iter()) as Addrs)
        })
    }
}

struct Lookups {
    /// Whether each name was found last time. Locked during its look-up, so one name takes one thread.
    was_found: Mutex<BTreeMap<String, Arc<tokio::sync::Mutex<bool>>>>,
    /// Apart from the others, so that names that hang cannot take all the threads.
    known_names: Arc<Semaphore>,
    other_names: Arc<Semaphore>,
}

impl Lookups {
    fn new(threads: usize) -> Self {
        let allowance = || Arc::new(Semaphore::new(threads));
        Self { was_found: Mutex::default(), known_names: allowance(), other_names: allowance() }
    }

    async fn run(
        &self,
        name: &str,
        ask: impl FnOnce(&str) -> io::Result<Vec<SocketAddr>> + Send + 'static,
    ) -> io::Result<Vec<SocketAddr>> {
        let name = name.to_owned();
        let was_found = self.was_found.lock().entry(name.clone()).or_default().clone();
        let mut was_found = was_found.lock_owned().await;
        let allowance = if *was_found { &self.known_names } else { &self.other_names };
        let permit = allowance.clone().acquire_owned().await;

        let (answer, answered) = oneshot::channel();
        std::thread::Builder::new().name("look-up".into()).spawn(move || {
            let found = ask(&name);
            *was_found = found.is_ok();
            drop((was_found, permit));
            // Nobody listens if the request has timed out meanwhile.
            drop(answer.send(found));
        })?;
        answered.await.map_err(io::Error::other)?
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn names_that_hang_take_few_threads_and_hold_up_no_known_name() {
        let (lookups, gate) = (Lookups::new(3), Arc::new(tokio::sync::Mutex::new(())));
        let found = |_: &str| Ok(vec![SocketAddr::from(([127, 0, 0, 1], 0))]);
        lookups.run("healthy", found).await.unwrap();

        let closed = gate.lock().await;
        for number in 0..100 {
            let gate = gate.clone();
            let hang = move |_: &str| {
                drop(gate.blocking_lock());
                Err(io::ErrorKind::TimedOut.into())
            };
            assert!(lookups.run(&format!("dead{}", number % 10), hang).now_or_never().is_none());
        }
        // Each thread holds the gate, and so does this test.
        assert_eq!(Arc::strong_count(&gate), 3 + 1);
        assert_eq!(lookups.run("healthy", found).await.unwrap().len(), 1);

        drop(closed);
        assert_eq!(lookups.run("dead0", found).await.unwrap().len(), 1);
    }
}
