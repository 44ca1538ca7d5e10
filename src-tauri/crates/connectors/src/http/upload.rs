//! Requests that stream files from disk.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::{TryFutureExt, stream};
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
    let ending = Ending::new(file.size > 0);
    let body = body(std::future::ready(Ok(FileReader::open(file).await?)), Some(ending.clone()));
    let request = match placement {
        Placement::Body => request
            .header(CONTENT_TYPE, outgoing::media_type(file))
            .header(CONTENT_LENGTH, file.size)
            .body(body),
        Placement::Field(form, name) => {
            request.multipart(form.percent_encode_noop().part(name, part(file, body)?))
        }
    };
    send(request, file.transfer_time(), &ending).await.map(|(reply, _)| reply)
}

/// Like [`upload`], for any number of files in one field. A success that comes before their end is a doubt.
pub async fn upload_form(
    request: RequestBuilder,
    form: Form,
    field: &str,
    files: &[MessageFile],
) -> Result<Reply, Failure> {
    let last = files.iter().rposition(|file| file.size > 0);
    let (mut form, ending) = (form.percent_encode_noop(), Ending::new(last.is_some()));
    for (position, file) in files.iter().enumerate() {
        // Each is opened in its turn, since a message can have more files than may be open.
        let own = file.clone();
        let opening = async move { FileReader::open(&own).await };
        let body = body(opening, (Some(position) == last).then(|| ending.clone()));
        form = form.part(field.to_owned(), part(file, body)?);
    }
    let time = files.iter().map(MessageFile::transfer_time).sum();
    match send(request.multipart(form), time, &ending).await? {
        (reply, Sent::InPart) if reply.status.is_success() => Err(Failure::InDoubt(
            reply.explain(Fault::passing("The service answered before it had the files")),
        )),
        (reply, _) => Ok(reply),
    }
}

/// Decides whether a request was sent whole. Whichever comes first does: the body as it gives its last piece,
/// or the end of the exchange.
#[derive(Clone)]
struct Ending(Arc<AtomicBool>);

enum Sent {
    Whole,
    InPart,
}

impl Ending {
    fn new(has_pieces: bool) -> Self {
        Self(Arc::new(AtomicBool::new(!has_pieces)))
    }

    fn is_first(&self) -> bool {
        !self.0.swap(true, Ordering::SeqCst)
    }
}

async fn send(
    request: RequestBuilder,
    more_time: Duration,
    ending: &Ending,
) -> Result<(Reply, Sent), Failure> {
    let (client, request) = request.build_split();
    let mut request = request?;
    *request.timeout_mut() = Some(request.timeout().unwrap_or(&TIMEOUT).saturating_add(more_time));

    let result = exchange(RequestBuilder::from_parts(client, request), REPLY_LIMIT).await;
    match ending.is_first() {
        true => Ok((result.map_err(Failure::unsent)?, Sent::InPart)),
        false => Ok((result?, Sent::Whole)),
    }
}

fn part(file: &MessageFile, body: Body) -> Result<Part, Failure> {
    let part = Part::stream_with_length(body, file.size).file_name(outgoing::name(file));
    Ok(part.mime_str(&outgoing::media_type(file))?)
}

/// Only the request's last file has an `ending`.
fn body(
    opening: impl Future<Output = Result<FileReader, Fault>> + Send + 'static,
    ending: Option<Ending>,
) -> Body {
    let pieces = |reader| {
        stream::try_unfold(
            (reader, ending),
            |(mut reader, ending): (FileReader, Option<Ending>)| async move {
                let Some(piece) = reader.next_piece().await? else { return Ok(None) };
                if reader.is_at_end() && ending.as_ref().is_some_and(|ending| !ending.is_first()) {
                    return Err(Fault::passing("The upload was given up"));
                }
                Ok(Some((piece, (reader, ending))))
            },
        )
    };
    Body::wrap_stream(opening.map_ok(pieces).try_flatten_stream())
}
