//! Makes one message of the jobs that a rule has gathered.

use rusqlite::Connection;

use super::claim::Desk;
use crate::rules::digest_content;
use crate::store::SqlResult;
use crate::store::queue::events::{self, NewJob};
use crate::store::queue::{Stage, digests, lanes};
use crate::{Handling, Item, ItemRef, ids};

/// The rest goes in a further message, so that memory and template work stay bounded.
const MAX_MEMBERS: usize = 500;
const MAX_TEXT_BYTES: usize = 8 << 20;

pub(super) fn close(db: &Connection, desk: &Desk) -> SqlResult<()> {
    let (name, now) = (desk.destination.name.as_str(), desk.now);
    let Some(first) = lanes::first_due(db, name, Stage::Gathered)? else { return Ok(()) };
    let (mut members, mut items, mut bytes) = (Vec::new(), Vec::new(), 0);
    for member in digests::due_with(db, &first, now, MAX_MEMBERS)? {
        let event = events::get(db, member.event)?;
        if desk.allows(&event) == Some(false) {
            desk.drop_job(db, &member)?;
        } else if bytes < MAX_TEXT_BYTES {
            bytes += event.item.content.text.as_ref().map_or(0, String::len);
            members.push(member);
            items.push(event.item);
        }
    }
    let Some(source) = items.first().map(|item| item.source.clone()) else { return Ok(()) };

    let key = digests::next_number(db)?.to_string();
    let content = digest_content(first.rule.as_deref().unwrap_or_default(), &items);
    let item = Item { id: ids::item(&first.id, &key), source, received: now.stamp(), content };
    let rule = first.recipe.as_ref().and_then(|recipe| desk.plan.successor(recipe).ok());
    let job = NewJob {
        rule: first.rule.as_deref(),
        destination: name,
        text: rule.and_then(|rule| rule.text_for(name, &item, None).ok()),
        result: None,
        turn: Handling::None,
        recipe: first.recipe.as_ref(),
        gather_until: None,
    };
    let carrier = events::put(db, None, &item, &ItemRef { key, locator: None })?;
    events::add_job(db, carrier, &item.id, &job, now)?;
    members.iter().try_for_each(|member| digests::carry(db, member, carrier, now))
}
