//! Goes through all items or jobs of a query, newest first, without holding up the hub.

use std::ops::ControlFlow;

use waybill_hub::engine::view::v2::{ItemQuery, ItemView, JobQuery, JobView};
use waybill_hub::v2::Request;
use waybill_hub::{Client, RequestError};

use crate::review::ReviewKind;

const PAGE: u32 = 500;

pub async fn each_item(
    client: &mut Client,
    query: ItemQuery,
    mut visit: impl FnMut(ItemView) -> ControlFlow<()>,
) -> Result<(), RequestError> {
    let mut query = ItemQuery { limit: Some(PAGE), ..query };
    loop {
        let page: Vec<ItemView> = client.ask(Request::Items { query: query.clone() }).await?;
        query.before = page.get(PAGE as usize - 1).map(|last| last.item.id.clone());
        if page.into_iter().try_for_each(&mut visit).is_break() || query.before.is_none() {
            return Ok(());
        }
    }
}

pub async fn item_ids(
    client: &mut Client,
    query: ItemQuery,
    only: Option<ReviewKind>,
) -> Result<Vec<String>, RequestError> {
    let mut ids = Vec::new();
    let keep = |view: ItemView| {
        if only.is_none_or(|kind| kind == ReviewKind::of_item(&view)) {
            ids.push(view.item.id);
        }
        ControlFlow::Continue(())
    };
    each_item(client, query, keep).await?;
    Ok(ids)
}

/// The jobs come without their texts, which may be large.
pub async fn jobs(client: &mut Client, query: JobQuery) -> Result<Vec<JobView>, RequestError> {
    let (mut query, mut jobs) = (JobQuery { limit: Some(PAGE), ..query }, Vec::new());
    loop {
        let page: Vec<JobView> = client.ask(Request::Jobs { query: query.clone() }).await?;
        query.before = page.get(PAGE as usize - 1).map(|last| last.id.clone());
        jobs.extend(page.into_iter().map(|job| JobView { text: None, html: None, answer: None, ..job }));
        if query.before.is_none() {
            return Ok(jobs);
        }
    }
}
