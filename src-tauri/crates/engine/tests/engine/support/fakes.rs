//! The world outside the engine. It outlives crashes, and knows what really happened.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::time::Instant;
use waybill_engine::*;

use super::disk;

pub const POLL: Duration = Duration::from_secs(10);
/// How long a message takes to arrive, and its answer to come back.
pub const LATENCY: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Inbox {
    pub offers: Vec<Offer>,
    pub gone: BTreeSet<String>,
    pub fault: Option<Fault>,
    pub panics: bool,
    pub fetches: usize,
    /// These two go out with the next batch.
    pub marks: Vec<String>,
    pub remarks: Vec<Remark>,
    pub warnings: Vec<Warning>,
    /// Names to ask the engine about at each fetch, and its last answers.
    pub known: BTreeMap<&'static str, bool>,
    /// The keys of each question about presence.
    pub asked: Vec<Vec<String>>,
    pub cannot_tell_presence: bool,
    /// How long a fetch or that question takes.
    pub delay: Duration,
    pub follows_moves: bool,
    /// The files of its items can no longer be had.
    pub has_lost_files: bool,
    /// It says that it reads what any removed source read.
    pub is_successor: bool,
    /// Tells the engine that something has come.
    pub hint: Arc<tokio::sync::Notify>,
}

pub struct FakeSource {
    pub inbox: Mutex<Inbox>,
    pub profile: SourceProfile,
}

impl FakeSource {
    /// Has no baseline, unless `adjust` gives it one.
    pub fn new(place: &str, adjust: impl FnOnce(&mut SourceProfile)) -> Arc<Self> {
        let mut profile = SourceProfile { always_fires: true, ..SourceProfile::new(place, POLL) };
        adjust(&mut profile);
        Arc::new(Self { inbox: Mutex::default(), profile })
    }

    /// The text is also the key.
    pub fn offer(&self, sender: &str, text: &str) {
        let content =
            Content { sender: Some(sender.to_owned()), text: Some(text.to_owned()), ..Content::default() };
        self.inbox.lock().offers.push(Offer::new(text, content));
    }

    /// Like [`Self::offer`], with files that each hold the item's text.
    pub fn offer_with_files(&self, sender: &str, text: &str, names: &[&str]) {
        self.offer(sender, text);
        let file = |name: &&str| Attachment { name: name.to_string(), ..Attachment::default() };
        self.inbox.lock().offers.last_mut().unwrap().content.attachments = names.iter().map(file).collect();
    }

    /// The same inbox at another place, where what is found first is a baseline.
    pub fn moved_to(&self, place: &str, follows_moves: bool) -> Arc<Self> {
        let profile = SourceProfile { place: place.to_owned(), always_fires: false, ..self.profile.clone() };
        let inbox = Inbox { follows_moves, ..std::mem::take(&mut self.inbox.lock()) };
        Arc::new(Self { inbox: Mutex::new(inbox), profile })
    }

    pub fn fail_with(&self, fault: Option<Fault>) {
        self.inbox.lock().fault = fault;
    }

    pub fn fetches(&self) -> usize {
        self.inbox.lock().fetches
    }

    async fn dawdle(&self) {
        let delay = self.inbox.lock().delay;
        if !delay.is_zero() {
            tokio::time::sleep(delay).await;
        }
    }

    fn reach(&self) -> Result<parking_lot::MutexGuard<'_, Inbox>, Fault> {
        let inbox = self.inbox.lock();
        inbox.fault.clone().map_or(Ok(inbox), Err)
    }
}

#[async_trait]
impl Access for FakeSource {
    async fn check(&self) -> Result<Checked, Fault> {
        self.reach().map(|_| Checked::new("It answers.", "Nothing more."))
    }
}

#[async_trait]
impl Source for FakeSource {
    fn profile(&self) -> SourceProfile {
        self.profile.clone()
    }

    fn follows_moves(&self) -> bool {
        self.inbox.lock().follows_moves
    }

    async fn is_successor(&self, _cursor: &str) -> Result<bool, Fault> {
        Ok(self.reach()?.is_successor)
    }

    async fn changed(&self, _cursor: Option<&str>) {
        let hint = self.inbox.lock().hint.clone();
        hint.notified().await;
    }

    async fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        self.inbox.lock().fetches += 1;
        self.dawdle().await;
        let mut inbox = self.reach()?;
        assert!(!inbox.panics, "a planted panic");
        for (name, is_known) in &mut inbox.known {
            *is_known = fetch.known.contains(name)?;
        }
        let (marks, remarks) = (std::mem::take(&mut inbox.marks), std::mem::take(&mut inbox.remarks));
        let offers = inbox.offers[fetch.cursor.map_or(0, |cursor| cursor.parse().unwrap())..].to_vec();
        let (cursor, warnings) = (inbox.offers.len().to_string(), inbox.warnings.clone());
        Ok(Batch { offers, marks, remarks, cursor, warnings, ..Batch::default() })
    }

    async fn presence(&self, items: &[ItemRef]) -> Result<Vec<Presence>, Fault> {
        self.inbox.lock().asked.push(items.iter().map(|item| item.key.clone()).collect());
        self.dawdle().await;
        let inbox = self.reach()?;
        if inbox.cannot_tell_presence {
            return Ok(vec![Presence::CannotTell; items.len()]);
        }
        Ok(items
            .iter()
            .map(|item| if inbox.gone.contains(&item.key) { Presence::Gone } else { Presence::Present })
            .collect())
    }

    async fn load(&self, item: &ItemRef) -> Result<Option<Content>, Fault> {
        Ok(self.reach()?.offers.iter().find(|offer| offer.key == item.key).map(|offer| offer.content.clone()))
    }

    async fn payload(&self, item: &ItemRef) -> Result<Payload, Fault> {
        let inbox = self.reach()?;
        let offer = inbox.offers.iter().find(|offer| offer.key == item.key && !inbox.has_lost_files);
        let file = |file: &Attachment| Attached { name: file.name.clone(), bytes: item.key.clone().into() };
        Ok(offer.map_or(Payload::Gone, |it| {
            Payload::Attachments(it.content.attachments.iter().map(file).collect())
        }))
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reply {
    Accept,
    Fail,
    Unreachable,
    RateLimit(Duration),
    RefuseMessage,
    RefuseAccess,
    ArriveSilently,
    VanishSilently,
    /// These two repeat the text in their answer.
    AcceptAndQuote,
    RefuseAndQuote,
}

#[derive(Default)]
pub struct Service {
    /// Each is used once. After them `usual` applies.
    pub script: VecDeque<Reply>,
    pub usual: Option<Reply>,
    /// Always fails on this text.
    pub chokes_on: Option<&'static str>,
    /// The text of each attempt.
    pub attempts: Vec<String>,
    /// The job id and text of each message that arrived.
    pub arrived: Vec<(String, String)>,
    pub silent_arrivals: usize,
    pub last: Option<Delivery>,
    /// It asks for this long between messages.
    pub pace: Duration,
    pub next_slot: Option<Instant>,
    pub needs_text: bool,
    pub host: Option<String>,
    /// It takes only items with this text.
    pub takes_only: Option<&'static str>,
    /// How many of the attempts had to leave the item's file in place.
    pub copies: usize,
    pub carries_files: bool,
    /// The message of each attempt, with "name=content" for each of its files.
    pub messages: Vec<(Message, Vec<String>)>,
    /// What it answers to a text. By default the text itself.
    pub answer: Option<fn(&str) -> String>,
    /// How much longer than usual an attempt takes.
    pub slowness: Duration,
    /// When each attempt began.
    pub began: Vec<Instant>,
    pub on_arrival: Option<OnArrival>,
}

/// What a service does with a text, before it answers.
pub type OnArrival = Box<dyn Fn(&str) + Send>;

pub struct FakeDestination {
    pub service: Mutex<Service>,
    pub profile: DestinationProfile,
}

impl FakeDestination {
    pub fn new(on_doubt: OnDoubt, answers: bool) -> Arc<Self> {
        let profile = DestinationProfile { answers, remote: true, ..DestinationProfile::new(on_doubt, POLL) };
        Arc::new(Self { service: Mutex::default(), profile })
    }

    pub fn handling(handling: Handling) -> Arc<Self> {
        Self::handling_with(OnDoubt::Resend, handling)
    }

    pub fn handling_with(on_doubt: OnDoubt, handling: Handling) -> Arc<Self> {
        let profile = DestinationProfile { handling, ..DestinationProfile::new(on_doubt, POLL) };
        Arc::new(Self { service: Mutex::default(), profile })
    }

    pub fn script(&self, replies: impl IntoIterator<Item = Reply>) {
        self.service.lock().script.extend(replies);
    }

    pub fn always(&self, reply: Reply) {
        self.service.lock().usual = Some(reply);
    }

    pub fn got(&self) -> Vec<String> {
        self.service.lock().arrived.iter().map(|(_, text)| text.clone()).collect()
    }

    pub fn attempts(&self) -> usize {
        self.service.lock().attempts.len()
    }
}

#[async_trait]
impl Access for FakeDestination {
    async fn check(&self) -> Result<Checked, Fault> {
        Ok(Checked::new("It answers.", "Nothing more."))
    }
}

#[async_trait]
impl Destination for FakeDestination {
    fn profile(&self) -> DestinationProfile {
        self.profile.clone()
    }

    fn split(&self, text: &str) -> Vec<String> {
        text.split('|').map(str::to_owned).collect()
    }

    fn host(&self) -> Option<String> {
        self.service.lock().host.clone()
    }

    fn needs_text(&self) -> bool {
        self.service.lock().needs_text
    }

    fn takes(&self, item: &Item) -> bool {
        self.service.lock().takes_only.is_none_or(|text| item.content.text.as_deref() == Some(text))
    }

    async fn send_copy(&self, delivery: &Delivery) -> Outcome {
        self.service.lock().copies += 1;
        self.send(delivery).await
    }

    fn carries_files(&self) -> bool {
        self.service.lock().carries_files
    }

    fn allows_parallel(&self) -> bool {
        true
    }

    async fn send_message(&self, delivery: &Delivery, message: &Message) -> Outcome {
        let read =
            |file: &MessageFile| format!("{}={}", file.name, std::fs::read_to_string(&file.path).unwrap());
        self.service.lock().messages.push((message.clone(), message.files.iter().map(read).collect()));
        self.send(delivery).await
    }

    fn rest(&self) -> Duration {
        self.service.lock().next_slot.map_or(Duration::ZERO, |slot| slot.duration_since(Instant::now()))
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        if disk::with(|disk| disk.has_crashed) {
            std::future::pending::<()>().await;
        }
        self.service.lock().attempts.push(delivery.text.clone());
        self.service.lock().began.push(Instant::now());
        let slowness = self.service.lock().slowness;
        tokio::time::sleep(LATENCY + slowness).await;
        let reply = {
            let mut service = self.service.lock();
            let choked = (service.chokes_on == Some(&delivery.text)).then_some(Reply::Fail);
            let reply =
                choked.or_else(|| service.script.pop_front()).or(service.usual).unwrap_or(Reply::Accept);
            if matches!(reply, Reply::Accept | Reply::AcceptAndQuote | Reply::ArriveSilently) {
                service.arrived.push((delivery.id.clone(), delivery.text.clone()));
                service.on_arrival.iter().for_each(|act| act(&delivery.text));
            }
            service.last = Some(delivery.clone());
            service.next_slot = (!service.pace.is_zero()).then(|| Instant::now() + service.pace);
            service.silent_arrivals += usize::from(reply == Reply::ArriveSilently);
            reply
        };
        tokio::time::sleep(LATENCY).await;
        match reply {
            Reply::Accept => {
                let answer = self.service.lock().answer.unwrap_or(str::to_owned);
                Outcome::Delivered(Receipt { proof: "receipt".into(), output: Some(answer(&delivery.text)) })
            }
            Reply::AcceptAndQuote => {
                Outcome::Delivered(Receipt::new(format!("HTTP 200 OK: {}", delivery.text)))
            }
            Reply::RefuseAndQuote => Outcome::Refused(
                Scope::Message,
                Fault::setup("Bad message", "Fix it.").with_detail(&delivery.text),
            ),
            Reply::Fail => Outcome::Later(Fault::passing("The service failed")),
            Reply::Unreachable => Outcome::Later(no_network()),
            Reply::RateLimit(wait) => {
                Outcome::Later(Fault::new(FaultKind::Busy, "Too fast", "Wait.").with_wait(Some(wait)))
            }
            Reply::RefuseMessage => Outcome::Refused(Scope::Message, Fault::setup("Bad message", "Fix it.")),
            Reply::RefuseAccess => {
                Outcome::Refused(Scope::Destination, Fault::setup("No access", "Grant it."))
            }
            Reply::ArriveSilently | Reply::VanishSilently => Outcome::InDoubt(Fault::passing("No answer")),
        }
    }
}

pub fn no_network() -> Fault {
    Fault::new(FaultKind::Network, "The host was not found", "Check the address.")
}

pub fn no_way_to(host: &str) -> Fault {
    Fault::new(FaultKind::Network, format!("No connection to {host}"), "Check the address.")
}

#[derive(Default)]
pub struct Screen {
    pub shown: Mutex<Vec<Alert>>,
    pub fault: Mutex<Option<Fault>>,
}

#[async_trait]
impl Alerter for Screen {
    async fn show(&self, alert: Alert) -> Result<(), Fault> {
        self.fault.lock().clone().map_or(Ok(()), Err)?;
        self.shown.lock().push(alert);
        Ok(())
    }
}
