//! What is known of a mail without its body.

use std::iter;

use jiff::Timestamp;
use mail_parser::{HeaderName, MessageParser};

use crate::mail::{digest, message};

/// How many `Received` headers the servers that a mail was copied to may have put on top.
const MOST_ADDED_HOPS: usize = 3;

pub struct Head {
    pub headers: Vec<u8>,
    pub size: usize,
    /// The server's INTERNALDATE.
    pub arrived: Option<Timestamp>,
    /// The mail's own fingerprint, then those that it would have had before its last hops.
    pub fingerprints: Vec<String>,
    pub has_id: bool,
    pub has_date: bool,
    /// A server recorded its delivery, which a second delivery would not repeat word for word.
    pub has_received: bool,
}

impl Head {
    pub fn new(mut headers: Vec<u8>, size: usize, arrived: Option<Timestamp>) -> Self {
        // The parser drops a last header that was cut short, or that no empty line follows.
        headers.extend(b"\r\n\r\n");
        let parsed = MessageParser::new().default_header_raw().parse_headers(&headers).unwrap_or_default();
        let all = parsed.parts.first().map_or(&[][..], |root| &root.headers);
        let values = |name: HeaderName<'static>| {
            let named = all.iter().filter(move |header| header.name == name);
            named
                .filter_map(|header| headers.get(header.offset_start as usize..header.offset_end as usize))
                .map(<[u8]>::trim_ascii)
        };
        let has = |name| values(name).any(|value| !value.is_empty());
        let (has_id, has_date) = (has(HeaderName::MessageId), has(HeaderName::Date));
        let has_received = has(HeaderName::Received);

        // A fingerprint takes the topmost `Received`, so each earlier one is put on top in turn.
        let earlier_hops = values(HeaderName::Received).skip(1).chain(has_received.then_some(&b""[..]));
        let earlier = earlier_hops
            .take(MOST_ADDED_HOPS)
            .map(|hop| message::fingerprint(&[b"Received: ", hop, b"\r\n", &headers].concat()));
        let fingerprints = iter::once(message::fingerprint(&headers)).chain(earlier).collect();
        Self { headers, size, arrived, fingerprints, has_id, has_date, has_received }
    }

    pub fn fingerprint(&self) -> &str {
        &self.fingerprints[0]
    }

    /// The key of the first item with these headers and this size.
    pub fn key(&self) -> String {
        format!("{}-{}", self.fingerprint(), self.size)
    }

    /// Only its addresses and subject tell it from other mails.
    pub fn is_anonymous(&self) -> bool {
        !(self.has_id || self.has_date || self.has_received)
    }

    /// By its Date header.
    pub fn written_second(&self) -> Option<i64> {
        message::summary(&self.headers, None).time.map(Timestamp::as_second)
    }

    pub fn arrived_second(&self) -> Option<i64> {
        self.arrived.map(Timestamp::as_second)
    }
}

/// The fingerprint and the size in a key, which may also have an ending that tells alike mails apart.
pub fn parse_key(key: &str) -> Option<(&str, usize)> {
    let (fingerprint, size) = key.split('/').next()?.split_once('-')?;
    Some((fingerprint, size.parse().ok()?))
}

/// Names what follows a mail's headers.
pub fn body_digest(raw: &[u8]) -> String {
    let start = raw.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap_or(raw.len());
    digest([raw[start..].trim_ascii()])
}
