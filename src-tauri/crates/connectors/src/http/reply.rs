use std::borrow::Cow;
use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;
use url::Url;
use waybill_engine::{Fault, FaultKind, Scope};

use super::Failure;

/// No service means a longer wait than this, and a deadline made from it cannot overflow.
const LONGEST_WAIT: Duration = Duration::from_secs(7 * 24 * 3600);
const QUOTED_CHARACTERS: usize = 500;

#[derive(Debug)]
pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// Why `body` is only a beginning.
    pub incomplete: Option<Fault>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().map(str::trim)
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// Null unless the body is JSON, so that a missing field and an error page read alike.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// A date counts from the server's own clock, which may differ from ours.
    pub fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?;
        if let Ok(number) = value.parse() {
            return seconds(number);
        }
        let date = |text| httpdate::parse_http_date(text).ok();
        let now = self.header("date").and_then(date).unwrap_or_else(SystemTime::now);
        Some(date(value)?.duration_since(now).ok()?.min(LONGEST_WAIT))
    }

    /// The status and the service's own words, for a fault's detail.
    pub fn words(&self) -> String {
        let mut words = format!("HTTP {}", self.status.as_u16());
        words.extend(self.status.canonical_reason().map(|reason| format!(" {reason}")));
        // Only the origin: the rest of a redirect often repeats a secret path.
        if let Some(Ok(target)) = self.header("location").map(Url::parse) {
            words += &format!(" to {}", target.origin().ascii_serialization());
        }
        let body = error_sentence(&self.json()).unwrap_or_else(|| self.text().to_string());
        let body = body.split_whitespace().collect::<Vec<_>>().join(" ");
        if !body.is_empty() && !self.status.is_redirection() {
            words += ": ";
            words += beginning(&body);
        }
        if let Some(fault) = &self.incomplete {
            words += &format!(" [{fault}]");
        }
        words
    }

    /// Adds the reply's words and wait to a fault.
    pub fn explain(&self, fault: Fault) -> Fault {
        let wait = fault.wait.or_else(|| self.retry_after());
        fault.with_detail(self.words()).with_wait(wait)
    }

    /// What the status alone says about a reply that is not the expected one. `service` starts a sentence.
    pub fn fault(&self, service: &str) -> Fault {
        let (kind, what, remedy) = meaning(self.status);
        self.explain(Fault::new(kind, format!("{service} {what}"), remedy))
    }

    /// Sorts a reply that holds no receipt by its status alone.
    pub fn failure(&self, service: &str) -> Failure {
        let fault = self.fault(service);
        match self.status.as_u16() {
            // 524 is Cloudflare's 504.
            ..300 | 504 | 524 => Failure::InDoubt(fault),
            400 | 409 | 413 | 422 => Failure::Refused(Scope::Message, fault),
            _ if fault.kind.needs_human() => Failure::Refused(Scope::Destination, fault),
            _ => Failure::Later(fault),
        }
    }

    pub fn refuses_message(&self, cause: impl Into<String>, remedy: impl Into<String>) -> Failure {
        Failure::Refused(Scope::Message, self.explain(Fault::setup(cause, remedy)))
    }

    pub fn refuses_all(&self, cause: impl Into<String>, remedy: impl Into<String>) -> Failure {
        Failure::Refused(Scope::Destination, self.explain(Fault::setup(cause, remedy)))
    }

    pub fn rejects_token(&self, cause: impl Into<String>, remedy: impl Into<String>) -> Failure {
        Failure::Refused(Scope::Destination, self.explain(Fault::new(FaultKind::Credentials, cause, remedy)))
    }

    /// A rate limit. `wait` is what the body names, which wins over `Retry-After`.
    pub fn busy(&self, service: &str, wait: Option<f64>) -> Failure {
        let (kind, what, remedy) = meaning(StatusCode::TOO_MANY_REQUESTS);
        let fault = Fault::new(kind, format!("{service} {what}"), remedy);
        Failure::Later(self.explain(fault.with_wait(wait.and_then(seconds))))
    }
}

/// Never ends inside what may be a secret, since a part of one would not be recognised and blanked.
fn beginning(text: &str) -> &str {
    let Some((end, next)) = text.char_indices().nth(QUOTED_CHARACTERS) else { return text };
    let is_in_key = |each: char| each.is_ascii_graphic() && !"\"<>{},".contains(each);
    if is_in_key(next) { text[..end].trim_end_matches(is_in_key) } else { &text[..end] }
}

/// A wait that a service named. `None` for one that makes no sense.
pub fn seconds(number: f64) -> Option<Duration> {
    (number >= 0.0).then(|| Duration::from_secs_f64(number.min(LONGEST_WAIT.as_secs_f64())))
}

fn meaning(status: StatusCode) -> (FaultKind, &'static str, &'static str) {
    use FaultKind::{Busy, Credentials, Passing, Setup};
    const BY_ITSELF: &str = "Waybill tries again by itself.";

    match status.as_u16() {
        ..300 => (Passing, "gave an answer that is not the expected one", "Check the address."),
        300..400 => (
            Setup,
            "redirects to another address",
            "Put the final address in the settings: it must answer directly, with no sign-in page.",
        ),
        401 => (Credentials, "rejected the credentials", "Store a valid token or secret, then retry."),
        402 => (Setup, "asks for payment", "Check the account's plan and balance, then retry."),
        403 => (Setup, "refused access", "Grant access at the service, then retry."),
        404 | 410 => (Setup, "has nothing at this address", "Correct the address, then retry."),
        405 | 501 | 505 => (Setup, "does not take this kind of request", "Correct the address, then retry."),
        407 => (Setup, "is behind a proxy that wants a password", "Correct the system's proxy settings."),
        400 | 409 | 422 => {
            (Setup, "rejected the request", "Fix what its reply names and retry, or dismiss it.")
        }
        413 => (Setup, "finds the message too large", "Raise its limit and retry, or dismiss the message."),
        429 => (Busy, "asks Waybill to slow down", BY_ITSELF),
        408 | 421 | 423 | 425 => (Passing, "cannot take the request yet", BY_ITSELF),
        511 => (Passing, "is behind the network's sign-in page", "Sign in to the network in a browser."),
        504 | 524 => (Passing, "timed out behind its gateway", BY_ITSELF),
        500.. => (Passing, "has trouble of its own", BY_ITSELF),
        _ => (Setup, "refused the request", "Fix what its reply names, then retry."),
    }
}

/// An error object as its sentence, followed by its other values. A menu shows only the start.
fn error_sentence(body: &Value) -> Option<String> {
    let error = body["error"].as_object().or(body.as_object())?;
    let keys = ["message", "description", "error"];
    let (main, sentence) = keys.into_iter().find_map(|key| Some((key, error.get(key)?.as_str()?)))?;
    let others = error.iter().filter(|(key, value)| *key != main && *key != "ok" && !value.is_null());
    let said = |(key, value): (&String, &Value)| {
        format!(", {key} {}", value.as_str().map_or(value.to_string(), Into::into))
    };
    Some(sentence.to_owned() + &others.map(said).collect::<String>())
}
