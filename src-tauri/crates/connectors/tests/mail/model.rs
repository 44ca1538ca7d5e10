//! A seeded model of a person's mail, which knows which mails are really new. Each of those fires or is
//! visible with a reason, and no old one fires. `WAYBILL_FUZZ_RUNS` sets the number of seeds.

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use waybill_engine::{Delivery, ItemRef, Origin, Presence, Standing};

use crate::servers::{Reader, Servers, assert_outcome, hours_ago, item, migrated};
use crate::support::{Memory, delivery};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Ordinary,
    OnlyId,
    OnlyDate,
    /// One Message-ID for all, over different subjects.
    ConstantId,
    /// The same headers and size for all, over different bodies.
    Sensor,
    /// The same bytes for all, with no id and no date.
    Alarm,
}

const KINDS: [Kind; 6] =
    [Kind::Ordinary, Kind::OnlyId, Kind::OnlyDate, Kind::ConstantId, Kind::Sensor, Kind::Alarm];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Duty {
    /// It is new, and nothing since has made it hard to tell.
    Fire,
    FireOrExplain,
    /// It was at a new place long before the source was pointed there.
    Explain,
    StayQuiet,
}

struct Mail {
    kind: Kind,
    raw: String,
    arrived: Timestamp,
    /// `None` while it is in another folder.
    uid: Option<u64>,
    duty: Duty,
    /// As a job that still waits would hold it.
    fired_as: Option<ItemRef>,
}

struct Model<'a> {
    rng: Rng,
    seed: u64,
    servers: &'a [Servers; 2],
    server: usize,
    mailbox: String,
    now: Timestamp,
    mails: Vec<Mail>,
    reader: Reader,
    story: Vec<String>,
}

/// `X-Number` tells the model which mail an item is. Waybill does not look at it.
fn write(kind: Kind, n: usize) -> String {
    let (id, date) =
        (format!("Message-ID: <{n}@x.test>\r\n"), format!("Date: 5 Jan {} 10:00 +0000\r\n", 1980 + n));
    let (headers, subject, body) = match kind {
        Kind::Ordinary => (format!("Received: by mx.x.test id {n}\r\n{id}{date}"), 0, 0),
        Kind::OnlyId => (id, 0, 0),
        Kind::OnlyDate => (date, 0, 0),
        Kind::ConstantId => ("Message-ID: <1@printer>\r\n".to_owned(), n, 0),
        Kind::Sensor => ("Message-ID: <1@sensor>\r\n".to_owned(), 0, n),
        Kind::Alarm => (String::new(), 0, 0),
    };
    format!("{headers}X-Number: {n:03}\r\nFrom: a@x.test\r\nSubject: {kind:?} {subject}\r\n\r\n{body:03}\r\n")
}

impl<'a> Model<'a> {
    async fn start(seed: u64, servers: &'a [Servers; 2]) -> Self {
        let mailbox = format!("Seed{seed}");
        servers[0].replace(&mailbox, &[]);
        let source = servers[0].source(json!({ "mailbox": mailbox }));
        let reader = Reader { source, memory: Memory::default() };
        let (rng, now, mails, story) = (Rng::with_seed(seed), hours_ago(9000), Vec::new(), Vec::new());
        let mut model = Self { rng, seed, servers, server: 0, mailbox, now, mails, reader, story };
        for _ in 0..model.rng.usize(..4) {
            model.deliver(Duty::StayQuiet);
        }
        model.sync().await;
        model
    }

    fn servers(&self) -> &'a Servers {
        &self.servers[self.server]
    }

    fn tick(&mut self) -> Timestamp {
        self.now += SignedDuration::from_mins(self.rng.i64(1..200));
        self.now
    }

    fn pick(&mut self, fits: impl Fn(&Mail) -> bool) -> Option<usize> {
        let fitting: Vec<_> = (0..self.mails.len()).filter(|n| fits(&self.mails[*n])).collect();
        self.rng.choice(fitting)
    }

    async fn step(&mut self) {
        match self.rng.u8(..16) {
            0..4 => self.deliver(Duty::Fire),
            4 | 5 => self.archive(),
            6 => self.file().await,
            7..10 => self.bring_back(),
            10 => self.reset(),
            11 => self.migrate().await,
            12 => self.restart(),
            _ => self.sync().await,
        }
    }

    fn add(&mut self, kind: Kind, arrived: Timestamp, duty: Duty) -> usize {
        let raw = write(kind, self.mails.len());
        self.mails.push(Mail { kind, raw, arrived, uid: None, duty, fired_as: None });
        self.mails.len() - 1
    }

    fn deliver(&mut self, duty: Duty) {
        let (kind, arrived) = (self.rng.choice(KINDS).unwrap(), self.tick());
        // The first reading that follows one in the baseline, whose body was never read, may be held back.
        let duty = if kind == Kind::Sensor && duty == Duty::Fire { Duty::FireOrExplain } else { duty };
        let n = self.add(kind, arrived, duty);
        self.append(n);
        self.story.push(format!("{n}, {kind:?}, arrives"));
    }

    fn append(&mut self, n: usize) {
        let Mail { raw, arrived, .. } = &self.mails[n];
        let arguments = json!({ "raw": raw, "arrived": arrived.as_second(), "mailbox": self.mailbox });
        self.mails[n].uid = self.servers().call("imap.deliver", arguments).as_u64();
    }

    fn archive(&mut self) {
        let Some(n) = self.pick(|mail| mail.uid.is_some() && mail.duty == Duty::StayQuiet) else { return };
        let uid = self.mails[n].uid.take();
        self.servers().call("imap.move", json!({ "uid": uid, "mailbox": self.mailbox, "to": "Archive" }));
        self.story.push(format!("{n} is archived"));
    }

    /// Waybill's own destination moves the mail, by the reference that it had when it fired.
    async fn file(&mut self) {
        let Some(n) = self.pick(|mail| mail.uid.is_some() && mail.fired_as.is_some()) else { return };
        self.story.push(format!("{n} is filed"));
        let origin =
            Origin { item: self.mails[n].fired_as.clone().unwrap(), source: self.reader.source.clone() };
        let job = Delivery { origin: Some(origin), ..delivery("") };
        let destination = self.servers().home.destination("mailbox", json!({ "move_to": "Archive" }));
        assert_outcome(&destination.send(&job).await, "delivered", "moved");
        let (uid, left) = (
            self.mails[n].uid.take(),
            self.servers().call("imap.messages", json!({ "mailbox": self.mailbox })),
        );
        self.expect(
            left.as_array().unwrap().iter().all(|mail| mail["uid"].as_u64() != uid),
            n,
            "was not the one filed",
        );
    }

    fn bring_back(&mut self) {
        let Some(n) = self.pick(|mail| mail.uid.is_none()) else { return };
        let is_snoozed = self.rng.bool() && self.is_known_without_arrival(n);
        if is_snoozed {
            self.mails[n].arrived = self.tick();
        }
        self.append(n);
        self.story.push(format!("{n} returns, snoozed: {is_snoozed}"));
    }

    /// Nothing but its arrival time tells an alarm from the next one, or a reading whose body was not read.
    fn is_known_without_arrival(&self, n: usize) -> bool {
        let mail = &self.mails[n];
        mail.kind != Kind::Alarm && (mail.kind != Kind::Sensor || mail.fired_as.is_some())
    }

    fn present(&self) -> Vec<usize> {
        (0..self.mails.len()).filter(|n| self.mails[*n].uid.is_some()).collect()
    }

    fn fill_anew(&mut self, mut numbers: Vec<usize>) {
        self.rng.shuffle(&mut numbers);
        let mails: Vec<_> =
            numbers.iter().map(|n| (self.mails[*n].raw.clone(), self.mails[*n].arrived)).collect();
        let uids = self.servers().replace(&self.mailbox, &mails);
        for (index, n) in numbers.into_iter().enumerate() {
            self.mails[n].uid = uids[index].as_u64();
        }
    }

    fn reset(&mut self) {
        for mail in self.mails.iter_mut().filter(|mail| mail.duty == Duty::Fire && mail.kind == Kind::Alarm) {
            mail.duty = Duty::FireOrExplain;
        }
        self.fill_anew(self.present());
        self.story.push("the mailbox is reset".to_owned());
        // Dovecot fails the next command of a connection whose mailbox was deleted.
        self.restart();
    }

    /// The mail goes to another folder, perhaps on the other server, and the source is edited to match.
    async fn migrate(&mut self) {
        self.sync().await;
        for _ in 0..self.rng.usize(..3) {
            self.deliver(Duty::Fire);
        }
        let (adds_headers, redates) = (self.rng.bool(), self.rng.bool());
        let mut numbers = self.present();
        let is_seen = |mail: &Mail| mail.duty == Duty::StayQuiet && mail.kind != Kind::Alarm;
        let overlaps = numbers.iter().any(|n| is_seen(&self.mails[*n]));
        for &n in &numbers {
            if redates && self.is_known_without_arrival(n) {
                self.mails[n].arrived = self.tick();
            }
            let mail = &mut self.mails[n];
            if adds_headers && mail.kind != Kind::Alarm && !mail.raw.contains("X-Migrated") {
                mail.raw = migrated(&mail.raw);
            }
            if mail.duty == Duty::Fire && (!overlaps || mail.kind == Kind::Alarm) {
                mail.duty = Duty::FireOrExplain;
            }
        }
        for _ in 0..self.rng.usize(..3) {
            let ancient = hours_ago(90_000) - SignedDuration::from_hours(self.mails.len() as i64);
            numbers.push(self.add(Kind::Ordinary, ancient, Duty::Explain));
        }
        (self.server, self.mailbox) =
            (self.rng.usize(..2), format!("Seed{}-{}", self.seed, self.story.len()));
        self.fill_anew(numbers);
        self.story.push(format!("a migration, adding headers: {adds_headers}, redating: {redates}"));
        self.restart();
        self.sync().await;
    }

    /// A new connector has only the stores, as on another computer.
    fn restart(&mut self) {
        self.reader.source = self.servers().source(json!({ "mailbox": self.mailbox }));
        self.story.push("a restart".to_owned());
    }

    async fn sync(&mut self) {
        self.story.push("a sync".to_owned());
        self.reader.memory.now = Some(self.tick());
        if self.rng.u8(..4) == 0 {
            self.reader.memory.peek(&self.reader.source).await.unwrap();
        }
        let is_first = self.reader.memory.cursor().is_none();
        for offer in self.reader.sync().await.offers {
            let content = self.reader.source.load(&item(&offer)).await.unwrap().unwrap();
            let n: usize = content.fields["headers"]["x-number"].as_str().unwrap().parse().unwrap();
            let duty = std::mem::replace(&mut self.mails[n].duty, Duty::StayQuiet);
            if offer.standing == Standing::New {
                self.expect(matches!(duty, Duty::Fire | Duty::FireOrExplain), n, "fired, but is old");
                self.mails[n].fired_as = Some(item(&offer));
            } else {
                self.expect(duty != Duty::Fire, n, &format!("did not fire: {:?}", offer.standing));
                let is_taken_for_unseen = offer.standing == Standing::Past && duty == Duty::StayQuiet;
                self.expect(is_first || !is_taken_for_unseen, n, "was not recognised");
                let sql = "SELECT detail IS NOT NULL FROM items WHERE key = ?";
                let has_reason = self.reader.memory.store().query_one(sql, [&offer.key], |row| row.get(0));
                self.expect(duty == Duty::StayQuiet || has_reason.unwrap(), n, "has no reason");
            }
        }
        for n in self.present() {
            self.expect(self.mails[n].duty == Duty::StayQuiet, n, "left no item");
            if let Some(item) = self.mails[n].fired_as.clone() {
                let presence = self.reader.source.presence(&[item]).await.unwrap();
                self.expect(presence == [Presence::Present], n, "is not found");
            }
        }
    }

    #[track_caller]
    fn expect(&self, holds: bool, n: usize, otherwise: &str) {
        assert!(holds, "seed {}: mail {n} {otherwise}\n{}", self.seed, self.story.join("\n"));
    }
}

#[tokio::test]
async fn fuzz_new_mail_fires_or_is_explained_and_old_mail_does_not_fire() {
    let runs = std::env::var("WAYBILL_FUZZ_RUNS").map_or(4, |runs| runs.parse().unwrap());
    let servers = [Servers::start(), Servers::start()];
    for seed in 0..runs {
        let mut model = Model::start(seed, &servers).await;
        for _ in 0..30 {
            model.step().await;
        }
        model.sync().await;
    }
}
