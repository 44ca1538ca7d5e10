//! The `smtp` destination. The final dot divides its failures: before it the mail was not sent, and
//! after it the mail may have been.

mod conversation;
mod letter;
mod recipients;
mod reply;
mod robots;
mod settings;
mod subject;

use std::time::Duration;

use async_trait::async_trait;
use lettre::message::Mailboxes;
use tokio::time::{Instant, timeout_at};
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, Item, Message, NoReply, OnDoubt,
    Outcome, Receipt, Scope, SignIn,
};

pub use settings::SmtpSettings;

use super::account::{Account, no_browser_sign_in};
use super::imap::ImapSettings;
use super::message::shortened;
use super::wire::{Server, too_slow};
use crate::Settings;
use crate::outgoing::size_in_words;
use conversation::{Conversation, Unsent};
use letter::{Addressing, Letter, Letterhead};
use recipients::Tally;

struct Smtp {
    server: Server,
    account: Option<Account>,
    letterhead: Letterhead,
    timeout: Duration,
}

impl Smtp {
    async fn deliver(&self, delivery: &Delivery, message: &Message) -> Result<Outcome, Unsent> {
        let deadline = Instant::now() + self.timeout + message.transfer_time();
        let letter = self
            .letterhead
            .write(delivery, message)
            .map_err(|fault| Unsent::Refused(Scope::Message, fault))?;
        let mut tally = Tally::resume(delivery.progress.as_deref());
        let mut smtp = self.by(deadline, self.up_to_the_dot(&letter, &mut tally)).await??;

        let mut words = "everybody had it already".to_owned();
        if tally.any_accepted() {
            let reply = match self.by(deadline, smtp.ask(".")).await.flatten() {
                Ok(reply) => reply,
                Err(fault) => return Ok(self.doubt(fault, &tally)),
            };
            reply.expect(2, Scope::Message, || self.refused_mail())?;
            tally.confirm();
            words = reply.to_string();
        }
        smtp.quit().await;
        match tally.shortfall(&self.server.host, &self.letterhead.to) {
            Some(shortfall) => Err(shortfall),
            None => Ok(Outcome::Delivered(Receipt::new(format!(
                "{words} {}",
                self.letterhead.message_id(delivery)
            )))),
        }
    }

    async fn up_to_the_dot(&self, letter: &Letter<'_>, tally: &mut Tally) -> Result<Conversation, Unsent> {
        let mut smtp = self.open().await?;
        if let Some(limit) =
            smtp.size_limit().filter(|limit| !letter.files.is_empty() && letter.size() > *limit)
        {
            smtp.quit().await;
            return Err(Unsent::Refused(Scope::Message, self.too_large(letter, limit)));
        }
        let from = self.letterhead.from.email.to_string();
        let to: Vec<_> = letter.to.iter().map(|to| to.email.to_string()).collect();
        let international = !from.is_ascii() || to.iter().any(|to| !to.is_ascii());
        let option = if international && smtp.offers("SMTPUTF8") { " SMTPUTF8" } else { "" };

        smtp.ask(&format!("MAIL FROM:<{from}>{option}")).await?.expect(2, Scope::Destination, || {
            let remedy =
                "Set from to an address that the account may send from and check the login, then retry.";
            Fault::setup(format!("{} refused mail from {from}", self.server.host), remedy)
        })?;
        for address in to {
            if !tally.is_served(&address) {
                let reply = smtp.ask(&format!("RCPT TO:<{address}>")).await?;
                tally.record(address, reply);
            }
        }
        if tally.any_accepted() {
            smtp.ask("DATA").await?.expect(3, Scope::Message, || self.refused_mail())?;
            letter.send(&mut smtp.wire).await?;
        }
        Ok(smtp)
    }

    async fn open(&self) -> Result<Conversation, Unsent> {
        Conversation::open(&self.server, self.account.as_ref(), self.timeout).await
    }

    async fn by<T>(&self, deadline: Instant, step: impl Future<Output = T>) -> Result<T, Fault> {
        timeout_at(deadline, step).await.map_err(|_| too_slow(&self.server.host))
    }

    fn too_large(&self, letter: &Letter, limit: u64) -> Fault {
        let cause = format!("The mail is past the limit of {} at {}", size_in_words(limit), self.server.host);
        Fault::setup(cause, "Dismiss the message, and send the files another way.").with_detail(format!(
            "it has {}, as files grow by a third in a mail",
            size_in_words(letter.size())
        ))
    }

    fn refused_mail(&self) -> Fault {
        let remedy = "The server's words say what it objects to. Fix that and retry, or dismiss this mail.";
        Fault::setup(format!("{} refused the mail", self.server.host), remedy)
    }

    fn doubt(&self, fault: Fault, tally: &Tally) -> Outcome {
        let words: Vec<_> = [fault.to_string()].into_iter().chain(tally.turned_down()).collect();
        let doubt = Fault {
            remedy: "Look whether it arrived, then resend or dismiss it.".to_owned(),
            ..Fault::passing(format!("{} got the whole mail but did not confirm it", self.server.host))
        };
        Outcome::InDoubt(doubt.with_detail(words.join("; ")))
    }
}

#[async_trait]
impl Destination for Smtp {
    fn profile(&self) -> DestinationProfile {
        DestinationProfile { remote: true, ..DestinationProfile::new(OnDoubt::Ask, self.timeout) }
    }

    fn host(&self) -> Option<String> {
        Some(self.server.host.clone())
    }

    fn needs_text(&self) -> bool {
        true
    }

    fn split(&self, text: &str) -> Vec<String> {
        vec![shortened(text.to_owned())]
    }

    fn carries_files(&self) -> bool {
        true
    }

    fn replies_to(&self) -> Option<&'static str> {
        matches!(self.letterhead.to, Addressing::Reply { .. }).then_some(ImapSettings::TYPE)
    }

    fn recipient(&self, item: &Item) -> Result<String, NoReply> {
        Ok(Mailboxes::from_iter(self.letterhead.recipients(item)?).to_string())
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        self.send_message(delivery, &Message::default()).await
    }

    async fn send_message(&self, delivery: &Delivery, message: &Message) -> Outcome {
        self.deliver(delivery, message).await.unwrap_or_else(Outcome::from)
    }
}

#[async_trait]
impl Access for Smtp {
    async fn check(&self) -> Result<Checked, Fault> {
        self.by(Instant::now() + self.timeout, self.open()).await??.quit().await;
        let host = &self.server.host;
        let proves = match &self.account {
            Some(account) => format!("{} can log in to {host}.", account.user),
            None => format!("{host} answers as a mail server."),
        };
        Ok(Checked::new(
            proves,
            "No mail was sent, so the server may still refuse the sender or a recipient.",
        ))
    }

    fn sign_in_entry(&self) -> Option<String> {
        self.account.as_ref()?.sign_in_entry()
    }

    async fn sign_in(&self) -> Result<SignIn, Fault> {
        self.account.as_ref().ok_or_else(no_browser_sign_in)?.sign_in().await
    }
}
