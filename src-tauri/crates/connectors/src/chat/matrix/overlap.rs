//! Finds the news when the position is lost, as after a change of account: in a room that was read before,
//! it is what follows the last message that was seen.

use waybill_engine::{Fault, Fetch, Offer, Standing};

use super::api::Api;
use super::cursor::Cursor;
use super::sync::{Events, MOST_PAGES_BACK, Page};

pub struct Overlap<'a> {
    pub api: &'a Api,
    pub user: &'a str,
    /// The cursor that could not be used.
    pub earlier: &'a Cursor,
    pub fetch: Fetch<'a>,
}

impl Overlap<'_> {
    /// The room's latest messages, oldest first. Those that are no news are [`Standing::Past`].
    pub async fn offers(&self, room: &str, timeline: &Events) -> Result<Vec<Offer>, Fault> {
        let was_read = self.earlier.rooms.joined().contains(room);
        let mut offers: Vec<_> =
            timeline.events.iter().filter_map(|event| event.offer(room, self.user, true)).collect();
        let mut from = timeline.prev_batch.clone().filter(|_| timeline.limited && was_read);
        for _ in 0..MOST_PAGES_BACK {
            let reaches_back = offers.first().is_some_and(|oldest| !self.is_recent(oldest))
                || self.last_seen(&offers)?.is_some();
            let Some(start) = from.filter(|_| !reaches_back) else { break };
            let Some(page) = Page::ask(self.api, room, "b", Some(&start), None).await? else { break };
            offers
                .splice(..0, page.chunk.iter().rev().filter_map(|event| event.offer(room, self.user, true)));
            from = page.end;
        }

        let last_seen = self.last_seen(&offers)?;
        for (index, offer) in offers.iter_mut().enumerate() {
            let is_news = last_seen.map_or(was_read && self.is_recent(offer), |last| index > last);
            let is_own = offer.content.sender.as_ref() == Some(&self.earlier.user);
            if is_news && !is_own && offer.standing == Standing::Past {
                offer.standing = Standing::New;
            }
        }
        Ok(offers)
    }

    fn is_recent(&self, offer: &Offer) -> bool {
        self.fetch.last_success.is_some_and(|last| offer.content.time >= Some(last))
    }

    fn last_seen(&self, offers: &[Offer]) -> Result<Option<usize>, Fault> {
        for (index, offer) in offers.iter().enumerate().rev() {
            if self.fetch.known.contains(&offer.key)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
}
