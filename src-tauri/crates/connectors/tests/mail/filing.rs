use serde_json::{Value, json};
use waybill_engine::{Delivery, Origin, Outcome};

use crate::proxy::{Proxy, Trouble};
use crate::servers::{Servers, assert_outcome, item, letter, told};
use crate::support::delivery;

const WITHOUT_MOVE: &str = "imap_capability = IMAP4rev1 UIDPLUS";

/// An inbox with a mail that another program marked as deleted, and a job for the mail "Bill".
struct Inbox {
    servers: Servers,
    proxy: Proxy,
    job: Delivery,
}

impl Inbox {
    async fn new(dovecot: &str) -> Self {
        let servers = Servers::with(dovecot);
        servers.call("imap.deliver", json!({ "raw": letter("Other"), "flags": r"(\Deleted)" }));
        let proxy = Proxy::before(&servers).await;
        let mut reader = servers.reader(proxy.keys()).await;
        servers.deliver("Bill");
        let origin = Origin { item: item(&reader.sync().await.offers[0]), source: reader.source };
        Self { servers, proxy, job: Delivery { origin: Some(origin), ..delivery("") } }
    }

    /// Makes an attempt, and remembers of it what the engine would.
    async fn file(&mut self, keys: Value) -> Outcome {
        let outcome = self.servers.home.destination("mailbox", keys).send(&self.job).await;
        if let Outcome::Later(fault) | Outcome::Refused(_, fault) | Outcome::InDoubt(fault) = &outcome {
            self.job.progress = fault.progress.clone().or(self.job.progress.take());
        }
        self.job.repeat |= matches!(outcome, Outcome::InDoubt(_));
        outcome
    }

    async fn archive(&mut self) -> Outcome {
        self.file(json!({ "move_to": "Archive" })).await
    }

    #[track_caller]
    fn assert_archived(&self, listed: &str) {
        assert_eq!(self.servers.listing("INBOX"), [r"Other \Deleted"]);
        assert_eq!(self.servers.listing("Archive"), [listed]);
    }
}

#[tokio::test]
async fn filing_twice_moves_one_mail_once_and_expunges_no_other() {
    for dovecot in ["", WITHOUT_MOVE] {
        let mut inbox = Inbox::new(dovecot).await;
        let keys = json!({ "move_to": r"\Archive", "flags": ["seen", "Paid"] });
        assert_outcome(&inbox.file(keys.clone()).await, "delivered", "moved to Archive as UID 1");
        assert_outcome(&inbox.file(keys).await, "delivered", "found in Archive as UID 1");
        inbox.assert_archived(r"Bill Paid \Seen");
    }
}

#[tokio::test]
async fn a_connection_cut_at_any_step_leaves_one_copy() {
    for (dovecot, step, trouble) in [
        ("", "MOVE", Trouble::CutBefore),
        ("", "MOVE", Trouble::CutAfter),
        (WITHOUT_MOVE, "COPY", Trouble::CutAfter),
        (WITHOUT_MOVE, "STORE", Trouble::CutAfter),
        (WITHOUT_MOVE, "STORE", Trouble::Answer("NO [INUSE] Busy")),
        (WITHOUT_MOVE, "EXPUNGE", Trouble::CutAfter),
    ] {
        let mut inbox = Inbox::new(dovecot).await;
        inbox.proxy.plan(step, trouble);
        let first = told(&inbox.archive().await);
        assert!(["in doubt", "later"].contains(&first.0), "{step}: {first:?}");
        assert_outcome(&inbox.archive().await, "delivered", "Archive");
        inbox.assert_archived("Bill");
    }
}

#[tokio::test]
async fn without_uidplus_the_original_is_only_marked() {
    let mut inbox = Inbox::new("imap_capability = IMAP4rev1").await;
    assert_outcome(&inbox.archive().await, "delivered", "marked as deleted");
    assert_eq!(inbox.servers.listing("INBOX"), [r"Other \Deleted", r"Bill \Deleted"]);
    assert_eq!(inbox.servers.listing("Archive"), ["Bill"]);
}

#[tokio::test]
async fn after_a_reset_the_right_mail_is_moved() {
    let mut inbox = Inbox::new("").await;
    inbox.servers.call("imap.renumber", json!({ "first": letter("New") }));
    assert_outcome(&inbox.archive().await, "delivered", "moved");
    assert_eq!(inbox.servers.listing("Archive"), ["Bill"]);
}

#[tokio::test]
async fn flagging_alone_leaves_the_mail_where_it_is() {
    let mut inbox = Inbox::new("").await;
    assert_outcome(
        &inbox.file(json!({ "move_to": "inbox", "flags": ["flagged"] })).await,
        "delivered",
        "UID 2",
    );
    assert_eq!(inbox.servers.listing("INBOX"), [r"Other \Deleted", r"Bill \Flagged"]);
}

#[tokio::test]
async fn refusals_say_whether_the_next_mail_could_pass() {
    let mut inbox = Inbox::new("").await;
    assert_outcome(
        &inbox.file(json!({ "move_to": "Nowhere" })).await,
        "destination refused",
        "no folder Nowhere",
    );
    assert_outcome(&inbox.file(json!({ "move_to": r"\Junk" })).await, "destination refused", "no folder");
    for (answer, outcome) in [
        ("NO [OVERQUOTA] Full", "destination refused"),
        ("NO [NOPERM] Not yours", "destination refused"),
        ("NO [UNAVAILABLE] Soon", "later"),
        ("OK No messages found", "message refused"),
    ] {
        inbox.proxy.plan("MOVE", Trouble::Answer(answer));
        assert_outcome(&inbox.archive().await, outcome, "");
    }
    inbox.servers.call("imap.remove", json!({ "uid": 2 }));
    assert_outcome(&inbox.archive().await, "message refused", "no longer in INBOX");
    assert_outcome(&inbox.file(json!({ "flags": ["seen"] })).await, "message refused", "no longer in INBOX");
    inbox.job.origin = None;
    assert_outcome(&inbox.archive().await, "message refused", "no mail to file");
}
