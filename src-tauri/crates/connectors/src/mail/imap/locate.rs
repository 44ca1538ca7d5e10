//! Finding a saved item's mail again.

use std::collections::{HashMap, HashSet};

use waybill_engine::{Fault, ItemRef};

use super::Imap;
use super::commands::{Opened, PAGE};
use super::connection::Connection;
use crate::mail::digest;

impl Imap {
    /// A UID, with what it is only valid under.
    pub(super) fn locator(&self, opened: Opened, uid: u32) -> String {
        format!("{}:{uid}", digest([self.identity(), opened.validity.to_string()]))
    }

    /// Each item's UID in the open mailbox, if its mail is there and meets the search criteria.
    pub(super) async fn locate(
        &self,
        connection: &mut Connection,
        opened: Opened,
        items: &[ItemRef],
        criteria: &str,
    ) -> Result<Vec<Option<u32>>, Fault> {
        let valid_uid = |item: &ItemRef| {
            let locator = item.locator.as_ref()?;
            let uid = locator.rsplit(':').next()?.parse().ok()?;
            (*locator == self.locator(opened, uid)).then_some(uid)
        };
        let uids: Vec<_> = items.iter().filter_map(valid_uid).collect();
        let present = connection.among(&uids, criteria).await?;

        let renumbered: Vec<_> = items.iter().filter(|item| valid_uid(item).is_none()).collect();
        let mut found = HashMap::new();
        if !renumbered.is_empty() {
            let all = connection.search(criteria).await?;
            found = by_content(connection, &all, &renumbered).await?;
        }
        let uid = |item| match valid_uid(item) {
            Some(uid) => present.binary_search(&uid).is_ok().then_some(uid),
            None => found.get(content_key(item)).copied(),
        };
        Ok(items.iter().map(uid).collect())
    }
}

/// Looks through the mails' headers, newest first, until all items are found. Gives UIDs by key.
pub async fn by_content(
    connection: &mut Connection,
    uids: &[u32],
    items: &[&ItemRef],
) -> Result<HashMap<String, u32>, Fault> {
    let mut wanted: HashSet<_> = items.iter().map(|item| content_key(item)).collect();
    let mut found = HashMap::new();
    for page in uids.rchunks(PAGE) {
        for (uid, head) in connection.heads(page).await?.into_iter().rev() {
            if wanted.remove(head.key().as_str()) {
                found.insert(head.key(), uid);
            }
        }
        if wanted.is_empty() {
            break;
        }
    }
    Ok(found)
}

/// The key without the ending that tells alike mails apart.
fn content_key(item: &ItemRef) -> &str {
    item.key.split_once('/').map_or(&item.key, |(key, _)| key)
}
