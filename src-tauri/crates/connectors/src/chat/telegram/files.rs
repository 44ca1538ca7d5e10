//! Downloads the files of a message that the bot received.

use std::time::Duration;

use reqwest::Method;
use waybill_engine::{Attached, Fault, ItemRef, Payload};

use super::api::{self, Api};
use crate::http;

/// Telegram gives a bot no larger file.
pub const LARGEST_DOWNLOAD: u64 = 20 << 20;
/// On top of the usual time-out.
const DOWNLOAD_TIME: Duration = Duration::from_secs(240);

/// A bot cannot read a message again, so an item's locator is the ids of its files, with spaces between.
/// It outlives retention and so holds no names, which the engine takes from the item.
pub async fn payload(api: &Api, item: &ItemRef) -> Result<Payload, Fault> {
    // A message with no file has no locator, and neither has one that an older Waybill saved.
    let Some(locator) = &item.locator else { return Ok(Payload::Nothing) };
    let mut attached = Vec::new();
    for id in locator.split(' ') {
        let Some(bytes) = download(api, id).await? else { return Ok(Payload::Gone) };
        attached.push(Attached { name: String::new(), bytes });
    }
    Ok(Payload::Attachments(attached))
}

/// `None` if Telegram does not give it. An id holds only for the bot that received it.
async fn download(api: &Api, id: &str) -> Result<Option<Vec<u8>>, Fault> {
    let request = api.request(Method::GET, "getFile", Duration::ZERO).await?.query(&[("file_id", id)]);
    let reply = http::fetch(request, http::REPLY_LIMIT).await?;
    if reply.status == 400 {
        let is_too_big = reply.text().contains("too big");
        return if is_too_big { Err(Fault::past_payload_limit(LARGEST_DOWNLOAD)) } else { Ok(None) };
    }
    let path = api::result_of(reply, |file| file["file_path"].as_str().map(str::to_owned))?;
    let reply = http::download(api.file_request(&path, DOWNLOAD_TIME).await?, LARGEST_DOWNLOAD).await?;
    if reply.status == 200 { Ok(Some(reply.body)) } else { Err(reply.fault("Telegram's file server")) }
}
