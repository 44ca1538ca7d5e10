//! Searching by UID. A server may stop at a limit and answer only in part (RFC 9738), so such a search
//! is made again in halves.

use std::ops::Range;

use imap_proto::{MailboxDatum, Response};
use waybill_engine::Fault;

use super::commands::{PAGE, uid_set};
use super::connection::Connection;

pub const EVERY_UID: Range<u32> = 1..u32::MAX;

impl Connection {
    /// The UIDs in the range that meet the criteria, lowest first.
    pub async fn search(&mut self, range: Range<u32>, criteria: &str) -> Result<Vec<u32>, Fault> {
        Ok(self.search_lowest(range, criteria, usize::MAX).await?.0)
    }

    /// May stop once it has `enough`. Also gives the UID below which it has found them all.
    pub async fn search_lowest(
        &mut self,
        range: Range<u32>,
        criteria: &str,
        enough: usize,
    ) -> Result<(Vec<u32>, u32), Fault> {
        let (mut found, mut unsearched) = (Vec::new(), vec![range.clone()]);
        while let Some(part) = unsearched.pop().filter(|part| !part.is_empty()) {
            if found.len() >= enough {
                return Ok((found, part.start));
            }
            let query = if part == EVERY_UID {
                criteria.to_owned()
            } else {
                format!("UID {}:{} {criteria}", part.start, part.end - 1)
            };
            match self.whole_answer(&query).await? {
                Some(uids) => found.extend(uids.into_iter().filter(|uid| part.contains(uid))),
                None if part.len() == 1 => return Err(self.answered_in_part()),
                None => {
                    let middle = part.start.midpoint(part.end);
                    unsearched.extend([middle..part.end, part.start..middle]);
                }
            }
        }
        Ok((found, range.end))
    }

    /// Those of the UIDs that exist and meet the criteria, lowest first.
    pub async fn among(&mut self, uids: &[u32], criteria: &str) -> Result<Vec<u32>, Fault> {
        let (mut found, mut unsearched) = (Vec::new(), uids.chunks(PAGE).collect::<Vec<_>>());
        while let Some(part) = unsearched.pop() {
            match self.whole_answer(&format!("UID {} {criteria}", uid_set(part))).await? {
                Some(uids) => found.extend(uids),
                None => unsearched.extend(self.halves(part)?),
            }
        }
        found.sort_unstable();
        Ok(found)
    }

    pub(super) fn halves<'a>(&self, uids: &'a [u32]) -> Result<[&'a [u32]; 2], Fault> {
        if uids.len() < 2 { Err(self.answered_in_part()) } else { Ok(uids.split_at(uids.len() / 2).into()) }
    }

    /// `None` when the server stopped at its limit.
    async fn whole_answer(&mut self, query: &str) -> Result<Option<Vec<u32>>, Fault> {
        let Some(reply) = self.demand_whole(&format!("UID SEARCH {query}")).await? else { return Ok(None) };
        let mut uids = Vec::new();
        for response in reply.untagged {
            if let Response::MailboxData(MailboxDatum::Search(found)) = response {
                uids.extend(found);
            }
        }
        uids.sort_unstable();
        uids.dedup();
        Ok(Some(uids))
    }

    fn answered_in_part(&self) -> Fault {
        self.failed("it reports its message limit even for one mail")
    }
}
