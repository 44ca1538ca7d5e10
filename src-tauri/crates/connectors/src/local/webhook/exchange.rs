//! One connection: its request, and the answer to it.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{ALLOW, CONTENT_TYPE, HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE};
use hyper::http::request::Parts;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use jiff::Timestamp;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use waybill_engine::{Offer, timeout};

use super::guard::{self, Key, header};
use super::inbox::Saving;
use super::port::{self, Port};
use super::refusal::Refusal;
use super::{Route, body};
use crate::saved::digest;

const LARGEST_HEAD: usize = 64 * 1024;
const LARGEST_BODY: usize = 1024 * 1024;
const HEAD_LIMIT: Duration = Duration::from_secs(10);
const BODY_LIMIT: Duration = Duration::from_secs(30);
/// For revealing the secret, and for saving the item.
const OWN_WORK_LIMIT: Duration = Duration::from_secs(20);
/// How long, and how much, is read and thrown away of a request that was refused before its end.
const DISCARD_LIMIT: Duration = Duration::from_secs(2);
const MOST_DISCARDED: u64 = 32 << 20;

/// Each names a request, so that a repeat is the same item.
const ID_HEADERS: [&str; 3] = ["webhook-id", "x-github-delivery", "idempotency-key"];

pub async fn run(mut stream: TcpStream, port: Arc<Port>, is_saving: Arc<AtomicBool>) {
    let (port, is_saving) = (&*port, &*is_saving);
    let service = service_fn(|request: hyper::Request<Incoming>| async move {
        let (head, body) = request.into_parts();
        Ok::<_, Infallible>(answer(take(port, head, body, is_saving).await))
    });
    let mut server = http1::Builder::new();
    server.timer(TokioTimer::new()).header_read_timeout(HEAD_LIMIT).max_buf_size(LARGEST_HEAD);
    server.keep_alive(false).half_close(true);
    if let Err(error) = server.serve_connection(TokioIo::new(&mut stream), service).await {
        tracing::debug!(%error, "a connection to a webhook ended early");
    }
    is_saving.store(false, Ordering::Relaxed);
    // Closing a socket with unread input resets it, and the sender would never see why it was refused.
    let discard = async {
        stream.shutdown().await?;
        tokio::io::copy(&mut (&mut stream).take(MOST_DISCARDED), &mut tokio::io::sink()).await
    };
    drop(timeout(DISCARD_LIMIT, discard).await);
}

/// Counts a request as refused when it is dropped, which is also how a connection that is cut off ends.
struct Counted {
    route: Arc<Route>,
    refusal: Option<Refusal>,
}

impl Drop for Counted {
    fn drop(&mut self) {
        if let Some(refusal) = self.refusal {
            self.route.inbox.count(refusal);
        }
    }
}

/// Returns the id of the saved item.
async fn take(port: &Port, head: Parts, body: Incoming, is_saving: &AtomicBool) -> Result<String, Refusal> {
    let route = find_route(port, &head).await?;
    let mut counted = Counted { route: route.clone(), refusal: Some(Refusal::Unfinished) };
    let saved = async {
        own_work(key_of(&route)).await?.check_head(&head)?;
        let body = read_body(body).await?;
        is_saving.store(true, Ordering::Relaxed);
        own_work(save(port, &route.path, Arc::new(head), body)).await
    };
    let saved = saved.await;
    counted.route = port.route(&route.path).unwrap_or(route);
    counted.refusal = saved.as_ref().err().copied();
    saved
}

async fn find_route(port: &Port, head: &Parts) -> Result<Arc<Route>, Refusal> {
    let (route, refusal) = match current_route(port, &port::plain_path(head.uri.path())).await {
        Some(route) if head.method == Method::POST => return Ok(route),
        Some(route) => (route, Refusal::NotPost),
        None => (port.first_route().ok_or(Refusal::NotSaved)?, Refusal::UnknownPath),
    };
    // A browser or a proxy that only looks at the address has nothing to lose.
    if head.method == Method::POST || guard::has_proof(head) {
        route.inbox.count(refusal);
    }
    Err(refusal)
}

async fn current_route(port: &Port, path: &str) -> Option<Arc<Route>> {
    if port.route(path).is_none() {
        tokio::time::sleep(port::HANDOVER).await;
    }
    port.route(path)
}

async fn own_work<T>(work: impl Future<Output = Result<T, Refusal>>) -> Result<T, Refusal> {
    timeout(OWN_WORK_LIMIT, work).await.unwrap_or(Err(Refusal::NotSaved))
}

/// The source's next fetch meets the same failure, and reports it.
async fn key_of(route: &Route) -> Result<Key, Refusal> {
    route.guard.key().await.inspect_err(|_| route.inbox.hint()).map_err(|_| Refusal::NotSaved)
}

async fn read_body(body: Incoming) -> Result<Bytes, Refusal> {
    if body.size_hint().lower() > LARGEST_BODY as u64 {
        return Err(Refusal::TooLarge);
    }
    match timeout(BODY_LIMIT, Limited::new(body, LARGEST_BODY).collect()).await {
        Ok(Ok(whole)) => Ok(whole.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(Refusal::TooLarge),
        _ => Err(Refusal::Unfinished),
    }
}

/// The source may be edited at any time, and the one that takes its place checks the request anew.
async fn save(port: &Port, path: &str, head: Arc<Parts>, body: Bytes) -> Result<String, Refusal> {
    loop {
        let route = current_route(port, path).await.ok_or(Refusal::NotSaved)?;
        let (key, head, whole) = (key_of(&route).await?, head.clone(), body.clone());
        let offer = tokio::task::spawn_blocking(move || offer(&key, &head, &whole)).await;
        match route.inbox.save(offer.map_err(|_| Refusal::NotSaved)??, body.len()).await {
            Saving::Saved { item } => return Ok(item),
            Saving::Failed => return Err(Refusal::NotSaved),
            Saving::Closed => {}
        }
    }
}

fn offer(key: &Key, head: &Parts, body: &[u8]) -> Result<Offer, Refusal> {
    key.check(head, body, Timestamp::now())?;
    let text = |name| String::from_utf8_lossy(header(head, name));
    if !["", "identity"].contains(&text("content-encoding").to_ascii_lowercase().as_str()) {
        return Err(Refusal::Compressed);
    }
    let mut fields = body::read(&text("content-type"), body)?;
    if !text("x-github-event").is_empty() {
        fields = body::from_github(fields, &text("x-github-event"));
    }
    // Some senders repeat the token in the body.
    fields.retain(|_, value| !value.as_str().is_some_and(|text| key.is(text)));
    let id = ID_HEADERS.iter().map(|name| header(head, name)).find(|id| !id.is_empty());
    let item_key = match id {
        Some(id) => format!("id:{}", digest(&[id])),
        None => format!("{:032x}", fastrand::u128(..)),
    };
    Ok(Offer::new(item_key, body::content(fields)))
}

fn answer(saved: Result<String, Refusal>) -> Response<String> {
    let (status, reply) = match saved {
        Ok(item) => (StatusCode::ACCEPTED, json!({ "item": item })),
        Err(refusal) => (refusal.status(), json!({ "error": refusal.cause() })),
    };
    let advice = match status {
        StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, "Bearer")),
        StatusCode::METHOD_NOT_ALLOWED => Some((ALLOW, "POST")),
        StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, "10")),
        _ => None,
    };
    let mut response = Response::new(format!("{reply}\n"));
    *response.status_mut() = status;
    for (name, value) in advice.into_iter().chain([(CONTENT_TYPE, "application/json")]) {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
