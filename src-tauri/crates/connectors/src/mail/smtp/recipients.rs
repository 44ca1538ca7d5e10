//! Who has the mail and who does not, across a job's attempts.

use waybill_engine::{Fault, Scope};

use super::conversation::{Reply, Unsent};
use super::letter::Addressing;

#[derive(Default)]
pub struct Tally {
    /// Got it in an earlier attempt, or in this one once it is confirmed.
    served: Vec<String>,
    accepted: Vec<String>,
    deferred: Vec<(String, Reply)>,
    refused: Vec<(String, Reply)>,
}

impl Tally {
    pub fn resume(progress: Option<&str>) -> Self {
        Self { served: progress.unwrap_or_default().lines().map(str::to_owned).collect(), ..Self::default() }
    }

    pub fn is_served(&self, address: &str) -> bool {
        self.served.iter().any(|served| served == address)
    }

    pub fn record(&mut self, address: String, reply: Reply) {
        // An old way to say "too many recipients" (RFC 5321, 4.5.3.1.10). With 5.2.x it is a full mailbox.
        let too_many = reply.code == 552 && !reply.lines.iter().any(|line| line.starts_with("5.2."));
        match reply.code / 100 {
            2 => self.accepted.push(address),
            5 if !too_many => self.refused.push((address, reply)),
            _ => self.deferred.push((address, reply)),
        }
    }

    pub fn any_accepted(&self) -> bool {
        !self.accepted.is_empty()
    }

    pub fn confirm(&mut self) {
        self.served.append(&mut self.accepted);
    }

    /// Each recipient who was turned down, with the server's words.
    pub fn turned_down(&self) -> impl Iterator<Item = String> {
        self.refused.iter().chain(&self.deferred).map(|(address, reply)| format!("{address}: {reply}"))
    }

    /// `None` when everybody has the mail.
    pub fn shortfall(&self, host: &str, addressing: &Addressing) -> Option<Unsent> {
        let names =
            |list: &[(String, Reply)]| list.iter().map(|(to, _)| to.as_str()).collect::<Vec<_>>().join(", ");
        let mut words: Vec<_> = self.turned_down().collect();
        if words.is_empty() {
            return None;
        }
        let (mut scope, remedy) = match addressing {
            // Every mail has the same recipients, so when none is accepted the next would fare no better.
            Addressing::Fixed(_) => (
                Scope::Destination,
                "Correct the address in to, or the account's right to send there, then retry.",
            ),
            Addressing::Reply { .. } => (
                Scope::Message,
                "Retry if the server's objection can be fixed, or dismiss the reply. Other replies still go.",
            ),
        };
        let mut remedy = remedy.to_owned();
        if !self.served.is_empty() {
            scope = Scope::Message;
            words.push(format!("delivered to {}", self.served.join(", ")));
            remedy += " Those who have the mail do not get it again.";
        }
        let explained =
            |fault: Fault| fault.with_detail(words.join("; ")).with_progress(self.served.join("\n"));
        if !self.deferred.is_empty() {
            let cause = format!("{host} takes no mail for {} now", names(&self.deferred));
            return Some(Unsent::Later(explained(Fault::passing(cause))));
        }
        let cause = format!("{host} refused mail for {}", names(&self.refused));
        Some(Unsent::Refused(scope, explained(Fault::setup(cause, remedy))))
    }
}
