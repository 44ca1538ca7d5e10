//! The items that an agent may read.

use super::shorten::shorten;
use super::{find_agent, not_granted};
use crate::plan::SourcePlan;
use crate::store::items::history::Scan;
use crate::store::items::{self, Stored};
use crate::view::agent::{AgentItem, AgentItemQuery, AgentItems};
use crate::view::v2::{DropReason, ItemQuery};
use crate::{Error, History, Item, control};

const USUAL_LIMIT: u32 = 20;
const LARGEST_LIMIT: u32 = 100;
/// The items of one reply share this much content.
const CONTENT_BYTES: usize = 60_000;
const LONGEST_SEARCH: usize = 1000;

impl History {
    pub fn agent_items(&self, agent: &str, asked: AgentItemQuery) -> Result<AgentItems, Error> {
        let AgentItemQuery { source: name, after, search, limit } = asked;
        let granted = &find_agent(&self.plan, agent)?.sources;
        let source = self.plan.sources.get(&name).filter(|_| granted.contains(&name));
        let source = source.ok_or_else(|| not_granted("read that source", granted.iter()))?;
        if search.as_ref().is_some_and(|words| words.chars().count() > LONGEST_SEARCH) {
            return Err(Error::Refused("`search` is longer than the limit of 1,000 characters".to_owned()));
        }
        let uid = self.source_uid(&name)?;
        after.iter().try_for_each(|id| self.check_can_read(id, &uid, source))?;

        // 0 means all to the commands, which here is as many as there can be.
        let limit = limit.map_or(USUAL_LIMIT, |asked| if asked == 0 { LARGEST_LIMIT } else { asked });
        let (limit, oldest_first) = (limit.min(LARGEST_LIMIT), Some(after.is_some()));
        let query = ItemQuery { after, oldest_first, search, limit: Some(limit + 1), ..ItemQuery::default() };
        let scan = Scan { query: &query, source: Some(&uid), among: None };
        let mut found = self.take(&scan, |stored| can_read(source, stored))?;
        let more = found.len() > limit as usize;
        found.truncate(limit as usize);
        found.sort_by_key(|stored| std::cmp::Reverse(stored.seq));

        let share = CONTENT_BYTES / found.len().max(1);
        let shown = |Stored { mut item, has_content, .. }: Stored| {
            let truncated = shorten(&mut item.content, share);
            AgentItem { item: Item { source: name.clone(), ..item }, has_content, truncated }
        };
        Ok(AgentItems { items: found.into_iter().map(shown).collect(), more })
    }

    fn check_can_read(&self, id: &str, uid: &str, source: &SourcePlan) -> Result<(), Error> {
        match self.read_items(|db| items::find(db, id))? {
            Some(stored) if stored.item.source == uid && can_read(source, &stored) => Ok(()),
            _ => Err(Error::Unknown("`after` is not the id of an item that this source shows".to_owned())),
        }
    }
}

/// Input that could not be read may have lost its sender, so the allowlist cannot vouch for it.
fn can_read(source: &SourcePlan, stored: &Stored) -> bool {
    source.allowlist.allows(stored.sender())
        && !stored.is_damaged
        && !control::is_command(stored)
        && !matches!(stored.fate.reason, Some(DropReason::NotAllowed | DropReason::Unreadable))
}
