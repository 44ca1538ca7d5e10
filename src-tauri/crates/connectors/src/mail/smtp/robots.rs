//! The signs of a mail that must get no automatic reply (RFC 3834, 2). Each reason follows "No reply is sent, as".

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use crate::mail::message::own;
use crate::markup::pattern;

const BOUNCE: &str = "the mail is a bounce or a delivery report";

static DAEMON: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^<?(?:mailer[-_.]?daemon|postmaster)(?:[+@>]|$)"));
static NO_REPLY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:^|[-_.+@])(?:no|do[-_.]?not|dont)[-_.]?reply(?:[^a-z]|$)"));
static LIST_SERVER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(?:owner-[^@]*|(?:listserv|majordomo|bounces?|[^@]*-(?:request|bounces?))(?:\+[^@]*)?)@")
});

/// `headers` are by their names in lower case.
pub fn in_headers(headers: &Map<String, Value>) -> Option<&'static str> {
    let value = |name: &str| headers.get(name).and_then(Value::as_str).map(str::to_lowercase);
    let has_word = |name, words: &[&str]| {
        value(name).is_some_and(|value| value.split([' ', ',', ';', '(']).any(|word| words.contains(&word)))
    };
    let is_null_path = |path: String| path.trim_matches(['<', '>', ' ']).is_empty() || DAEMON.is_match(&path);
    let is_automatic = |kind: String| kind.split([' ', ';', '(']).next() != Some("no");

    if value(&own::HEADER.to_lowercase()).is_some() {
        Some("Waybill sent the mail itself")
    } else if value("return-path").is_some_and(is_null_path)
        || value("x-failed-recipients").is_some()
        || has_word("content-type", &["multipart/report"])
    {
        Some(BOUNCE)
    } else if headers.keys().any(|name| name.starts_with("list-") || name == "mailing-list") {
        Some("the mail comes from a mailing list (it has a List header)")
    } else if value("return-path").is_some_and(|path| LIST_SERVER.is_match(path.trim_start_matches('<'))) {
        Some("the mail comes from a mailing list's server (Return-Path)")
    } else if has_word("precedence", &["bulk", "list", "junk"]) {
        Some("the mail was sent in bulk (Precedence)")
    } else if value("auto-submitted").is_some_and(is_automatic) {
        Some("the mail is automatic (Auto-Submitted)")
    } else if has_word("precedence", &["auto_reply"])
        || value("x-autoreply").or(value("x-autorespond")).is_some()
    {
        Some("the mail is an automatic reply")
    } else if has_word("x-auto-response-suppress", &["all", "autoreply", "oof"]) {
        Some("the mail asks for no automatic reply (X-Auto-Response-Suppress)")
    } else {
        None
    }
}

pub fn at_address(address: &str) -> Option<&'static str> {
    let signs = [
        (&DAEMON, BOUNCE),
        (&NO_REPLY, "the mail names a no-reply address"),
        (&LIST_SERVER, "the mail names the address of a mailing list's server"),
    ];
    signs.into_iter().find(|(sign, _)| sign.is_match(address)).map(|(_, why)| why)
}
