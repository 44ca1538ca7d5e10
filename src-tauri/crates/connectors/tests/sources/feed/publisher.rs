//! A model publisher with every bad habit, which knows which of its entries are really new.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;
use waybill_engine::view::ItemState;
use waybill_engine::{Content, Standing};

use super::{Site, rss};
use crate::fuzz::seeds;
use crate::support::Answer;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Ids {
    Missing,
    Constant,
    Stable,
    SameAsLink,
    RegeneratedAtTimes,
    RegeneratedAlways,
    ByPosition,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Links {
    Missing,
    Home,
    Own,
    WithToken,
    SignedEnclosure,
}

#[derive(Debug)]
struct Publisher {
    ids: Ids,
    links: Links,
    titles_recur: bool,
    has_dates: bool,
    has_texts: bool,
    window: usize,
    /// How often each entry was edited, oldest first.
    edits: Vec<u32>,
    site: String,
    migrations: u32,
    downloads: u32,
}

impl Publisher {
    fn new(rng: &mut Rng) -> Self {
        use {Ids::*, Links::*};
        let ids =
            [Ids::Missing, Constant, Stable, SameAsLink, RegeneratedAtTimes, RegeneratedAlways, ByPosition];
        let (has_dates, has_texts) = (rng.u8(..4) > 0, rng.u8(..4) > 0);
        Self {
            ids: rng.choice(ids).unwrap(),
            links: rng.choice([Links::Missing, Home, Own, WithToken, SignedEnclosure]).unwrap(),
            // With less, nobody could tell a second entry from the first.
            titles_recur: has_dates && has_texts && rng.bool(),
            has_dates,
            has_texts,
            window: rng.usize(1..6),
            edits: vec![0; 3],
            site: "http://old.test".to_owned(),
            migrations: 0,
            downloads: 0,
        }
    }

    fn listed(&self) -> impl Iterator<Item = usize> + use<> {
        (0..self.edits.len()).rev().take(self.window)
    }

    fn entry(&self, position: usize, number: usize) -> String {
        let Self { site, downloads, .. } = self;
        let address = match self.links {
            Links::Missing => String::new(),
            Links::Home => format!("{site}/"),
            Links::Own => format!("{site}/posts/{number}"),
            Links::WithToken => format!("{site}/post?n={number}&amp;t={downloads}"),
            Links::SignedEnclosure => format!("{site}/{number}.mp3?sig={downloads}"),
        };
        let id = match self.ids {
            Ids::Missing => String::new(),
            Ids::Constant => "same".to_owned(),
            Ids::Stable => format!("id-{number}"),
            Ids::SameAsLink => address.clone(),
            Ids::RegeneratedAtTimes => format!("id-{number}-{}", self.migrations),
            Ids::RegeneratedAlways => format!("id-{number}-{downloads}"),
            Ids::ByPosition => position.to_string(),
        };
        let link = match self.links {
            Links::SignedEnclosure => format!("<enclosure url='{address}'/>"),
            _ => format!("<link>{address}</link>"),
        };
        let title = if self.titles_recur { number % 2 } else { number };
        let date =
            format!("<pubDate>{}</pubDate>", jiff::Timestamp::from_second(number as i64 * 90_000).unwrap());
        let text = format!("<description>Text {number}, version {}</description>", self.edits[number]);
        let (date, text) =
            (if self.has_dates { &*date } else { "" }, if self.has_texts { &*text } else { "" });
        format!(
            "<item><guid isPermaLink='false'>{id}</guid>{link}<title>Title {title}</title>{date}{text}\
             <category>{number}</category></item>"
        )
    }

    fn page(&mut self) -> String {
        self.downloads += 1;
        let entries: String =
            self.listed().enumerate().map(|(position, number)| self.entry(position, number)).collect();
        format!("<link>{}/</link>{entries}", self.site)
    }
}

/// The category is the model's own label, and no part of how entries are recognised.
fn number(content: &Content) -> usize {
    content.fields["categories"][0].as_str().unwrap().parse().unwrap()
}

#[tokio::test]
async fn fuzz_each_new_entry_fires_or_shows_why_not_and_no_old_one_fires() {
    for (seed, mut rng) in seeds(60) {
        let mut publisher = Publisher::new(&mut rng);
        let mut site = Site::showing(&publisher.page()).await;
        let mut seen: BTreeSet<_> = publisher.listed().collect();
        for step in 0..10 {
            let (event, mut has_moved) = (rng.u8(..8), false);
            match event {
                0 => publisher.site = format!("https://new{step}.test"),
                1 => publisher.migrations += 1,
                2 if publisher.ids == Ids::Stable && publisher.window > 1 => {
                    let edited = rng.choice(publisher.listed().collect::<Vec<_>>()).unwrap();
                    publisher.edits[edited] += 1;
                }
                3 => {
                    site.rig.reconfigure(json!({ "url": format!("{}/feed{step}", site.server.url) }));
                    has_moved = true;
                }
                _ => {}
            }
            publisher.edits.extend(vec![0; rng.usize(..3)]);
            site.server.answer(Answer::new(200, rss(&publisher.page())));
            if event == 4 {
                site.rig.peek().await.unwrap();
                site.rig.restart();
            }
            let offers = site.rig.sync().await.offers;
            let overlaps = publisher.listed().any(|number| seen.contains(&number));
            let new: BTreeSet<_> = publisher.listed().filter(|number| seen.insert(*number)).collect();
            let fired = offers.iter().filter(|offer| offer.standing == Standing::New);
            let fired: Vec<_> = fired.map(|offer| number(&offer.content)).collect();
            let context = format!("seed {seed}, step {step}, event {event}: {publisher:?}");

            if overlaps || !has_moved {
                assert_eq!(fired, Vec::from_iter(new), "{context}");
            } else {
                let items = site.rig.memory.items();
                let waiting =
                    items.iter().filter(|item| item.state == ItemState::Baseline && item.needs_review);
                let waiting: BTreeSet<_> = waiting.map(|item| number(&item.item.content)).collect();
                assert!(fired.is_empty() && waiting.is_superset(&new), "{context}");
            }
        }
        let most = 2 * seen.len() + publisher.edits.iter().sum::<u32>() as usize;
        assert!(site.rig.memory.items().len() <= most, "seed {seed}: a guess is recorded again and again");
    }
}
