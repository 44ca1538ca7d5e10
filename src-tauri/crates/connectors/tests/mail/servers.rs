//! The servers of tests/support/mail, and a source that reads from them.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde_json::{Value, json};
use waybill_engine::{Batch, Destination, Fault, ItemRef, Offer, Outcome, Scope, Source, Standing};

use crate::support::{Home, Memory};

pub struct Servers {
    process: Mutex<(Child, BufReader<ChildStdout>)>,
    pub addresses: Value,
    pub home: Home,
}

impl Servers {
    pub fn start() -> Self {
        Self::with("")
    }

    /// `dovecot` holds further lines for its configuration.
    pub fn with(dovecot: &str) -> Self {
        let usual = || std::env::home_dir().unwrap().join(".cache/waybill-test");
        let tools = std::env::var_os("WAYBILL_TEST_TOOLS").map_or_else(usual, PathBuf::from);
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/support/mail/serve.py");
        let mut child = Command::new(tools.join("venv/bin/python"))
            .args(["-B".as_ref(), script.as_os_str(), dovecot.as_ref()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("`make test` installs the test servers");
        let mut output = BufReader::new(child.stdout.take().unwrap());
        Self { addresses: read(&mut output), process: Mutex::new((child, output)), home: Home::new() }
    }

    pub fn call(&self, method: &str, arguments: Value) -> Value {
        let (child, output) = &mut *self.process.lock();
        writeln!(child.stdin.as_ref().unwrap(), "{}", json!([method, arguments])).unwrap();
        read(output)
    }

    pub fn ask(&self, method: &str) -> Value {
        self.call(method, json!({}))
    }

    /// Adds a mail to the inbox, and gives its UID.
    pub fn deliver(&self, subject: &str) -> Value {
        self.call("imap.deliver", json!({ "raw": letter(subject) }))
    }

    /// Adds a mail to the inbox with this arrival time, and gives its UID.
    pub fn deliver_at(&self, raw: &str, arrived: Timestamp) -> Value {
        self.call("imap.deliver", json!({ "raw": raw, "arrived": arrived.as_second() }))
    }

    /// Makes a folder anew, and gives its mails' UIDs.
    pub fn replace(&self, mailbox: &str, mails: &[(String, Timestamp)]) -> Value {
        let mails: Vec<_> = mails.iter().map(|(raw, arrived)| json!([raw, arrived.as_second()])).collect();
        self.call("imap.replace", json!({ "mailbox": mailbox, "mails": mails }))
    }

    /// Each mail's subject, followed by its flags.
    pub fn listing(&self, mailbox: &str) -> Vec<String> {
        let line = |mail: &Value| {
            let words = [&mail["subject"]].into_iter().chain(mail["flags"].as_array().unwrap());
            words.map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ")
        };
        self.call("imap.messages", json!({ "mailbox": mailbox }))
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect()
    }

    pub fn received(&self) -> Vec<Value> {
        self.ask("smtp.received").as_array().unwrap().clone()
    }

    /// Keys in `changes` replace the usual ones, and null removes one.
    pub fn source(&self, changes: Value) -> Arc<dyn Source> {
        self.home.source("imap", changed(self.account("imapTlsPort", "tls"), changes))
    }

    pub fn smtp(&self, changes: Value) -> Arc<dyn Destination> {
        let addresses = json!({ "from": "me@example.test", "to": "you@example.test" });
        let keys = changed(self.account("smtpStarttlsPort", "starttls"), addresses);
        self.home.destination("smtp", changed(keys, changes))
    }

    /// A source that has made its first sync.
    pub async fn reader(&self, changes: Value) -> Reader {
        let mut reader = Reader { source: self.source(changes), memory: Memory::default() };
        reader.sync().await;
        reader
    }

    fn account(&self, port: &str, security: &str) -> Value {
        let known = &self.addresses;
        json!({
            "host": "127.0.0.1", "port": known[port], "security": security, "ca_file": known["caFile"],
            "user": known["user"], "password": known["password"],
        })
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        self.process.get_mut().0.wait().unwrap();
    }
}

fn read(output: &mut impl BufRead) -> Value {
    serde_json::from_str(&output.lines().next().expect("the mail servers stopped").unwrap()).unwrap()
}

pub fn changed(mut keys: Value, changes: Value) -> Value {
    let table = keys.as_object_mut().unwrap();
    table.extend(changes.as_object().unwrap().clone());
    table.retain(|_, value| !value.is_null());
    keys
}

pub struct Reader {
    pub source: Arc<dyn Source>,
    pub memory: Memory,
}

impl Reader {
    pub async fn sync(&mut self) -> Batch {
        self.try_sync().await.unwrap()
    }

    pub async fn try_sync(&mut self) -> Result<Batch, Fault> {
        self.memory.sync(&self.source).await
    }

    /// Syncs, and gives the subjects of what fires.
    pub async fn fired(&mut self) -> Vec<String> {
        fired(&self.sync().await)
    }
}

pub fn fired(batch: &Batch) -> Vec<String> {
    let new = batch.offers.iter().filter(|offer| offer.standing == Standing::New);
    new.map(|offer| offer.content.title.clone().unwrap_or_default()).collect()
}

pub fn item(offer: &Offer) -> ItemRef {
    ItemRef { key: offer.key.clone(), locator: offer.locator.clone() }
}

pub fn letter(subject: &str) -> String {
    format!("From: Sender <sender@example.org>\r\nSubject: {subject}\r\n\r\nAbout {subject}.\r\n")
}

/// A letter with a Message-ID and a Date.
pub fn dated_letter(subject: &str) -> String {
    let id = subject.replace(' ', ".");
    format!("Message-ID: <{id}@example.org>\r\nDate: Mon, 5 Jan 2026 10:00:00 +0000\r\n{}", letter(subject))
}

/// The mail as a server keeps it that it was migrated to.
pub fn migrated(raw: &str) -> String {
    format!("Received: by new.example.test; Tue, 6 Jan 2026 10:00:00 +0000\r\nX-Migrated: yes\r\n{raw}")
}

pub fn hours_ago(hours: i64) -> Timestamp {
    Timestamp::now() - SignedDuration::from_hours(hours)
}

/// An outcome's name, and all its words.
pub fn told(outcome: &Outcome) -> (&'static str, String) {
    match outcome {
        Outcome::Delivered(receipt) => ("delivered", receipt.proof.clone()),
        Outcome::Later(fault) => ("later", fault.to_string()),
        Outcome::Refused(Scope::Message, fault) => ("message refused", fault.to_string()),
        Outcome::Refused(Scope::Destination, fault) => ("destination refused", fault.to_string()),
        Outcome::InDoubt(fault) => ("in doubt", fault.to_string()),
    }
}

#[track_caller]
pub fn assert_outcome(outcome: &Outcome, name: &str, words: &str) {
    let told = told(outcome);
    assert!(told.0 == name && told.1.contains(words), "wanted {name} with {words:?}, got {told:?}");
}
