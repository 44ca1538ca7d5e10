//! Sends Waybill's own words through a connector, without a job.

use std::time::Duration;

use crate::clock::{MINUTE, Time, backoff, named_wait};
use crate::holds::Wait;
use crate::{Delivery, Destination, Fault, Message, Outcome, guard};

/// The longest wait after trouble that sent nothing and may pass, since a person is waiting for the words.
const LONGEST_PASSING_WAIT: Duration = MINUTE.saturating_mul(2);

pub(crate) struct Failure {
    pub fault: Fault,
    pub since: Time,
    wait: Option<Wait>,
    /// How many attempts in a row have failed.
    count: u32,
}

impl Failure {
    /// `None` for a delivery. The outcome must be free of secrets.
    pub fn of(outcome: Outcome, earlier: Option<Self>, now: Time) -> Option<Self> {
        let (since, count) = earlier.map_or((now, 1), |it| (it.since, it.count.saturating_add(1)));
        let (fault, own_wait) = match outcome {
            Outcome::Delivered(_) => return None,
            Outcome::Later(fault) => (fault, backoff(count).min(LONGEST_PASSING_WAIT)),
            // Trying often could lock the account, or repeat a message that did arrive.
            Outcome::Refused(_, fault) | Outcome::InDoubt(fault) => (fault, backoff(count)),
        };
        let wait = Wait::new(now, fault.wait.map_or(own_wait, named_wait));
        Some(Self { fault, since, wait: Some(wait), count })
    }

    /// `None` once the next attempt may be made.
    pub fn wait_left(&self, now: Time) -> Option<Duration> {
        self.wait?.left(now)
    }

    pub fn service_wait(&self) -> Option<Wait> {
        self.wait.filter(|_| self.fault.wait.is_some())
    }

    pub fn end_own_wait(&mut self) {
        self.wait = self.service_wait();
    }
}

/// The message, and the text of each of its parts.
pub(crate) fn split(connector: &dyn Destination, message: Message) -> (Message, Vec<String>) {
    let parts = connector.split_message(&message);
    (Message { parts: parts.len(), ..message }, parts)
}

/// Sends the parts from `delivery.part` on. It stops at one that fails, and leaves its number there.
pub(crate) async fn send(
    connector: &dyn Destination,
    delivery: &mut Delivery,
    message: &Message,
    parts: &[String],
) -> Outcome {
    let limit = connector.profile().timeout.saturating_add(MINUTE);
    let mut outcome = Outcome::Later(Fault::passing("The destination made no message of the text"));
    for text in parts.iter().skip(delivery.part) {
        tokio::time::sleep(connector.rest()).await;
        delivery.text.clone_from(text);
        let attempt = guard::within(limit, connector.send_message(delivery, message)).await;
        outcome = attempt.unwrap_or_else(Outcome::InDoubt);
        if !matches!(outcome, Outcome::Delivered(_)) {
            break;
        }
        delivery.part += 1;
    }
    outcome
}
