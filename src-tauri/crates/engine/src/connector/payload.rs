//! Asking a source for an item's files, within the limit that it has for them.

use crate::{Fault, Item, Origin, Payload};

/// Why [`Origin::payload`] gave nothing.
#[derive(Debug, Clone, PartialEq)]
pub enum NoPayload {
    /// The files are past the source's limit, which no wait would change.
    TooLarge(Fault),
    /// The source cannot be read now.
    SourceFailed(Fault),
}

impl Origin {
    /// Downloads nothing if the item already lists more than [`crate::Source::payload_limit`]. A file that
    /// the source gives without a name gets the one that the item lists.
    pub async fn payload(&self, item: &Item) -> Result<Payload, NoPayload> {
        let listed =
            item.content.attachments.iter().filter_map(|file| file.size).fold(0, u64::saturating_add);
        let limit = self.source.payload_limit();
        if let Some(limit) = limit.filter(|limit| listed > *limit) {
            let detail = format!("they are {} MB", listed.div_ceil(1 << 20));
            return Err(NoPayload::TooLarge(Fault::past_payload_limit(limit).with_detail(detail)));
        }
        let mut payload = self.source.payload(&self.item).await.map_err(|fault| {
            match limit.is_some_and(|limit| fault.cause == Fault::past_payload_limit(limit).cause) {
                true => NoPayload::TooLarge(fault),
                false => NoPayload::SourceFailed(fault),
            }
        })?;
        if let Payload::Attachments(files) = &mut payload {
            for (file, listed) in files.iter_mut().zip(&item.content.attachments) {
                if file.name.is_empty() {
                    file.name = listed.file_name();
                }
            }
        }
        Ok(payload)
    }
}

impl Fault {
    /// What [`crate::Source::payload`] fails with when the files turn out larger than the item said.
    pub fn past_payload_limit(limit: u64) -> Self {
        let cause = format!("The item's files are past the limit of {} MB for its source", limit >> 20);
        Self::setup(cause, "Get them from the original, and dismiss the message.")
    }
}
