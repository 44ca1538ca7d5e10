//! A source whose items are the new elements of a JSON list.

use std::collections::{HashMap, HashSet};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use waybill_engine::{
    Access, Batch, Checked, Fault, Fetch, Known, Offer, Remark, Source, SourceProfile, Standing,
};

use super::elements::{self, Element};
use super::json::Pointer;
use super::signs::Signs;
use super::site::{self, Selected, Site};
use crate::download::{Downloaded, Validators};
use crate::portions::{Portions, pause_at};
use crate::saved::{digest, read_cursor, unchanged, write_cursor};

const REPEATED_ID: &str = "It has the same id as another element of the list.";

pub struct ListSource {
    site: Site,
    select: Pointer,
    id: Pointer,
    portions: Portions,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Cursor {
    place: String,
    validators: Validators,
    signs: Signs,
    /// Starts each key. It changes with the list, since another list may count from 1 again.
    list: String,
    /// How many elements there were.
    length: usize,
    /// What was there at the first sync, or before an edit, has not all been saved yet.
    is_in_baseline: bool,
}

impl ListSource {
    pub fn new(site: Site, select: Pointer, id: Pointer) -> Self {
        Self { site, select, id, portions: Portions::default() }
    }

    fn select(&self) -> impl FnOnce(&Downloaded, &mut Signs) -> Result<Vec<Element>, Fault> + use<> {
        let (select, id) = (self.select.clone(), self.id.clone());
        move |downloaded, signs| elements::read(select.take(downloaded, signs)?, &id)
    }

    /// The cursor to go on from, which is a fresh one if an edit has led to another list.
    async fn resume(&self, last: Cursor, elements: &[Element], known: &dyn Known) -> Result<Cursor, Fault> {
        let place = self.site.place().to_owned();
        if last.place == place {
            return Ok(last);
        }
        for (index, element) in elements.iter().enumerate() {
            pause_at(index).await;
            if !last.list.is_empty() && known.contains(&element.fingerprint)? {
                return Ok(Cursor { place, validators: Validators::default(), length: 0, ..last });
            }
        }
        Ok(Cursor { list: digest(&[&place]), place, is_in_baseline: true, ..Cursor::default() })
    }
}

#[async_trait]
impl Access for ListSource {
    async fn check(&self) -> Result<Checked, Fault> {
        let elements = self.site.read_now(self.select()).await?;
        let mut proves = format!("Elements selected now: {}.", elements.len());
        let ids: HashSet<_> = elements.iter().flat_map(|element| &element.id).collect();
        if ids.len() < elements.len() {
            proves += &format!(" Without an id of their own: {}.", elements.len() - ids.len());
        }
        if let Some(first) = elements.into_iter().next() {
            let json = serde_json::Value::from(first.content.fields).to_string();
            proves += &format!(" The first: {}", site::beginning(&json));
        }
        Ok(Checked::new(proves, "That an element keeps its id."))
    }
}

#[async_trait]
impl Source for ListSource {
    fn profile(&self) -> SourceProfile {
        self.site.profile()
    }

    fn follows_moves(&self) -> bool {
        true
    }

    async fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        if let Some(batch) = self.portions.next(fetch)? {
            return Ok(batch);
        }
        let last: Cursor = read_cursor(fetch.cursor)?.unwrap_or_default();
        let here = Some(&last).filter(|last| last.place == self.site.place());
        let (validators, signs) = (here.map(|it| &it.validators), here.map(|it| it.signs.clone()));
        let Some(selected) = self.site.read(validators, fetch.now, self.select(), |_| signs).await? else {
            return Ok(unchanged(fetch));
        };

        let Selected { value: elements, signs, validators } = selected;
        let (last, length) = (self.resume(last, &elements, fetch.known).await?, elements.len());
        let mut batch = unseen(elements, &last, fetch.known).await?;
        // A list that has shrunk is not cut off at a length, so nothing has dropped off its end.
        let new = batch.offers.iter().filter(|offer| offer.standing == Standing::New).count();
        if new == length && (2..=length).contains(&last.length) {
            batch.remarks.push(Remark::Gap(format!(
                "Possible gap: at {:.0} the list had none of the elements that it had at the fetch before. Some \
                 may have come and gone in between.",
                fetch.now
            )));
        }
        let interim = write_cursor(&Cursor { validators: Validators::default(), ..last.clone() })?;
        batch.cursor = write_cursor(&Cursor { validators, signs, length, is_in_baseline: false, ..last })?;
        Ok(self.portions.first(batch, interim, fetch))
    }
}

/// The offers and marks for the elements that have not been saved, in the order of the list.
async fn unseen(elements: Vec<Element>, cursor: &Cursor, known: &dyn Known) -> Result<Batch, Fault> {
    let mut fingerprints = HashSet::new();
    let elements: Vec<_> =
        elements.into_iter().filter(|it| fingerprints.insert(it.fingerprint.clone())).collect();
    let mut uses = HashMap::<String, usize>::new();
    elements.iter().flat_map(|element| element.id.clone()).for_each(|id| *uses.entry(id).or_default() += 1);

    let (mut batch, mut offered) = (Batch::default(), HashSet::new());
    for (index, Element { id, fingerprint, content }) in elements.into_iter().enumerate() {
        pause_at(index).await;
        if known.contains(&fingerprint)? {
            continue;
        }
        let (key, standing) = match id {
            Err(cause) => (fingerprint.clone(), Standing::Unreadable(cause)),
            Ok(id) => {
                let (key, uses) = (format!("{}:{id}", cursor.list), uses.get(&id).copied().unwrap_or(1));
                // Keeps elements that share an id and go on changing from being recorded at every poll.
                let repeat = format!("{key}:{uses}");
                if !known.contains(&key)? && offered.insert(id) {
                    (key, if cursor.is_in_baseline { Standing::Past } else { Standing::New })
                } else if uses > 1 && !known.contains(&repeat)? {
                    batch.marks.push(repeat);
                    (fingerprint.clone(), Standing::Quiet(REPEATED_ID.to_owned()))
                } else {
                    continue;
                }
            }
        };
        batch.offers.push(Offer { aliases: vec![fingerprint], standing, ..Offer::new(key, content) });
    }
    Ok(batch)
}
