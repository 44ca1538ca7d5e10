//! Messages given to `send` are items of a built-in source, so they take the same way as all others.

use std::sync::{Arc, LazyLock};

use async_trait::async_trait;

use crate::clock::DAY;
use crate::{Access, Batch, Checked, Fault, Fetch, Source, SourceProfile, SourceSpec};

pub(crate) const SENT: &str = "waybill send";

struct Sent;

pub(super) fn spec() -> SourceSpec {
    static SOURCE: LazyLock<Arc<Sent>> = LazyLock::new(|| Arc::new(Sent));
    SourceSpec::new(SENT, "send", SOURCE.clone())
}

#[async_trait]
impl Access for Sent {
    async fn check(&self) -> Result<Checked, Fault> {
        Ok(Checked::new("It is built in.", "Nothing else is needed."))
    }
}

#[async_trait]
impl Source for Sent {
    fn profile(&self) -> SourceProfile {
        SourceProfile { always_fires: true, ..SourceProfile::new(SENT, DAY) }
    }

    async fn fetch(&self, _: Fetch<'_>) -> Result<Batch, Fault> {
        Ok(Batch::default())
    }
}
