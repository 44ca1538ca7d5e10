//! The position moves on while a room is not being read: one that replaced another before the account joins
//! it, or one that is missing from the source's rooms. This fetches what was passed over there.

use jiff::Timestamp;
use waybill_engine::{Fault, Fetch, Offer, Remark, Standing};

use super::api::Api;
use super::cursor::Cursor;
use super::sync::{MOST_PAGES_BACK, Page, Pass};

pub struct CatchUp<'a> {
    pub api: &'a Api,
    /// The cursor before this pass.
    pub earlier: &'a Cursor,
    pub listed: &'a [String],
    pub fetch: Fetch<'a>,
}

/// The messages of a room up to the position.
struct Unseen {
    /// Oldest first.
    offers: Vec<Offer>,
    end: End,
}

/// What comes before the oldest of them.
#[derive(PartialEq)]
enum End {
    SeenMessage,
    NothingWanted,
    TooMany,
}

impl CatchUp<'_> {
    /// Puts the messages that were passed over before those of `pass`.
    pub async fn add_to(&self, pass: &mut Pass<'_>) -> Result<(), Fault> {
        let Some(position) = &self.earlier.since else { return Ok(()) };
        let joined_before = self.earlier.rooms.joined();
        for room in &pass.cursor.rooms.joined() {
            let is_joined_successor = pass.cursor.rooms.is_successor(room) && !joined_before.contains(room);
            // A cursor of release 0.1.0 does not say when reading began, so nothing is known to be news.
            let follows_on = is_joined_successor && self.earlier.began.is_some();
            // Synapse also names the joined rooms that were not asked for.
            let is_read = pass.cursor.asked_for(room, self.listed);
            if !is_read || (!follows_on && self.earlier.asked_for(room, self.listed)) {
                continue;
            }
            let Unseen { mut offers, end } = self.unseen(room, position, self.earlier.began).await?;
            let is_news = follows_on || end == End::SeenMessage;
            let mut past = offers.iter_mut().filter(|offer| offer.standing == Standing::Past).peekable();
            if is_news {
                past.for_each(|offer| offer.standing = Standing::New);
            } else if past.peek().is_some() && !self.fetch.backfill {
                pass.remarks.push(Remark::Gap(format!(
                    "What was said in the Matrix room {room} before it was read is saved as baseline, and you \
                     can replay it."
                )));
            }
            if end == End::TooMany {
                pass.remarks.push(Remark::Gap(format!(
                    "More was said in the Matrix room {room} before it was read than Waybill fetches, so the \
                     oldest messages are missed."
                )));
            }
            pass.offers.retain(|later| offers.iter().all(|offer| offer.key != later.key));
            pass.offers.splice(..0, offers);
        }
        Ok(())
    }

    /// Pages back from `position` to a message that was seen, or that is older than `began`.
    async fn unseen(&self, room: &str, position: &str, began: Option<Timestamp>) -> Result<Unseen, Fault> {
        let (mut offers, mut from, mut end) = (Vec::new(), position.to_owned(), End::TooMany);
        'pages: for _ in 0..MOST_PAGES_BACK {
            let page = Page::ask(self.api, room, "b", Some(&from), None).await?.unwrap_or_default();
            for offer in page.chunk.iter().filter_map(|event| event.offer(room, &self.earlier.user, true)) {
                let was_seen = self.fetch.known.contains(&offer.key)?;
                if was_seen || offer.content.time < began {
                    end = if was_seen { End::SeenMessage } else { End::NothingWanted };
                    break 'pages;
                }
                offers.push(offer);
            }
            let Some(next) = page.end.filter(|next| *next != from) else {
                end = End::NothingWanted;
                break;
            };
            from = next;
        }
        offers.reverse();
        Ok(Unseen { offers, end })
    }
}
