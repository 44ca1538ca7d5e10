//! Requests that stream a file from disk.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::stream;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE};
use reqwest::multipart::{Form, Part};
use reqwest::{Body, RequestBuilder};
use waybill_engine::{Fault, MessageFile};

use super::{Failure, REPLY_LIMIT, Reply, TIMEOUT, exchange};
use crate::outgoing::{self, FileReader};

/// Where in the request the file goes.
pub enum Placement {
    Body,
    /// The last field of a multipart form, under this name.
    Field(Form, &'static str),
}

/// Like [`exchange`], with more time for a larger file. A request that ended before the file did is no doubt.
pub async fn upload(
    request: RequestBuilder,
    file: &MessageFile,
    placement: Placement,
) -> Result<Reply, Failure> {
    // Whichever sets it first decides: the body as it gives its last piece, or the end of the exchange.
    let is_decided = Arc::new(AtomicBool::new(file.size == 0));
    let body = body(FileReader::open(file).await?, is_decided.clone());
    let media_type = outgoing::media_type(file);
    let request = match placement {
        Placement::Body => {
            request.header(CONTENT_TYPE, media_type).header(CONTENT_LENGTH, file.size).body(body)
        }
        Placement::Field(form, name) => {
            let part = Part::stream_with_length(body, file.size).file_name(outgoing::name(file));
            request.multipart(form.percent_encode_noop().part(name, part.mime_str(&media_type)?))
        }
    };
    let (client, request) = request.build_split();
    let mut request = request?;
    *request.timeout_mut() = Some(request.timeout().unwrap_or(&TIMEOUT).saturating_add(file.transfer_time()));

    let result = exchange(RequestBuilder::from_parts(client, request), REPLY_LIMIT).await;
    let was_sent_whole = is_decided.swap(true, Ordering::SeqCst);
    result.map_err(|failure| if was_sent_whole { failure } else { failure.unsent() })
}

fn body(reader: FileReader, is_decided: Arc<AtomicBool>) -> Body {
    Body::wrap_stream(stream::try_unfold((reader, is_decided), |(mut reader, is_decided)| async move {
        let Some(piece) = reader.next_piece().await? else { return Ok(None) };
        if reader.is_at_end() && is_decided.swap(true, Ordering::SeqCst) {
            return Err(Fault::passing("The upload was given up"));
        }
        Ok(Some((piece, (reader, is_decided))))
    }))
}
