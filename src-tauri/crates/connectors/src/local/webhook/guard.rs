//! Checks that a request comes from somebody who knows the source's token or signing secret.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use hyper::header::AUTHORIZATION;
use hyper::http::request::Parts;
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use waybill_engine::Fault;

use super::refusal::Refusal;
use crate::{Secret, Secrets, SettingError};

/// What the libraries of Standard Webhooks allow, in either direction.
const TOLERANCE_SECONDS: u64 = 5 * 60;
const STANDARD_SIGNATURE: &str = "webhook-signature";
const GITHUB_SIGNATURE: &str = "x-hub-signature-256";

#[derive(Clone, Copy)]
pub enum Proof {
    Token,
    Signature,
}

pub struct Guard {
    proof: Proof,
    secret: Secret,
    secrets: Arc<dyn Secrets>,
}

/// The revealed token or signing secret.
pub struct Key {
    proof: Proof,
    text: String,
}

impl Guard {
    pub fn new(proof: Proof, secret: Secret, secrets: Arc<dyn Secrets>) -> Result<Self, SettingError> {
        if let Secret::Plain(text) = &secret {
            Key::new(proof, text).map_err(|flaw| SettingError::new(proof.setting(), flaw))?;
        }
        Ok(Self { proof, secret, secrets })
    }

    pub async fn key(&self) -> Result<Key, Fault> {
        Key::new(self.proof, &self.secrets.reveal(&self.secret).await?).map_err(|flaw| {
            Fault::setup(format!("The webhook's `{}` {flaw}", self.proof.setting()), "Store it again.")
        })
    }
}

impl Proof {
    fn setting(self) -> &'static str {
        match self {
            Self::Token => "token",
            Self::Signature => "secret",
        }
    }
}

impl Key {
    fn new(proof: Proof, text: &str) -> Result<Self, &'static str> {
        let key = Self { proof, text: text.trim().to_owned() };
        match proof {
            _ if key.text.is_empty() => Err("is empty"),
            Proof::Signature if key.text.starts_with("whsec_") && key.decoded().is_none() => {
                Err("starts with whsec_, but what follows is not base64")
            }
            _ => Ok(key),
        }
    }

    /// All that can be checked before the body is read.
    pub fn check_head(&self, head: &Parts) -> Result<(), Refusal> {
        match self.proof {
            Proof::Signature if is_signed(head) => Ok(()),
            Proof::Signature => Err(Refusal::NoSignature),
            Proof::Token => match tokens(head).as_slice() {
                [] => Err(Refusal::NoToken),
                given if given.iter().any(|token| is_same(token, self.text.as_bytes())) => Ok(()),
                _ => Err(Refusal::WrongToken),
            },
        }
    }

    pub fn check(&self, head: &Parts, body: &[u8], now: Timestamp) -> Result<(), Refusal> {
        self.check_head(head)?;
        match self.proof {
            Proof::Token => Ok(()),
            Proof::Signature if head.headers.contains_key(STANDARD_SIGNATURE) => {
                self.check_standard(head, body, now)
            }
            Proof::Signature => self.check_github(head, body),
        }
    }

    pub fn is(&self, text: &str) -> bool {
        text.trim() == self.text
    }

    fn check_standard(&self, head: &Parts, body: &[u8], now: Timestamp) -> Result<(), Refusal> {
        let (id, time) = (header(head, "webhook-id"), header(head, "webhook-timestamp"));
        let signed = [id, b".", time, b".", body];
        // The libraries decode every secret as base64. Waybill's own destination signs with the text of one
        // that lacks the prefix.
        let keys = self.decoded().into_iter().chain([self.text.clone().into_bytes()]);
        let expected: Vec<_> = keys
            .filter_map(|key| sign(&key, &signed))
            .map(|it| format!("v1,{}", STANDARD.encode(it)))
            .collect();
        // A sender that is changing its secret signs with both.
        let mut given = header(head, STANDARD_SIGNATURE).split(|byte| *byte == b' ');
        if !given.any(|signature| expected.iter().any(|each| is_same(signature, each.as_bytes()))) {
            return Err(Refusal::WrongSignature);
        }
        match String::from_utf8_lossy(time).parse::<i64>() {
            Ok(time) if time.abs_diff(now.as_second()) <= TOLERANCE_SECONDS => Ok(()),
            _ => Err(Refusal::StaleSignature),
        }
    }

    fn check_github(&self, head: &Parts, body: &[u8]) -> Result<(), Refusal> {
        let signature = sign(self.text.as_bytes(), &[body]).ok_or(Refusal::WrongSignature)?;
        let digits: String = signature.iter().map(|byte| format!("{byte:02x}")).collect();
        let given = header(head, GITHUB_SIGNATURE).to_ascii_lowercase();
        is_same(&given, format!("sha256={digits}").as_bytes()).then_some(()).ok_or(Refusal::WrongSignature)
    }

    fn decoded(&self) -> Option<Vec<u8>> {
        let encoded = self.text.strip_prefix("whsec_").unwrap_or(&self.text);
        STANDARD.decode(encoded).ok().filter(|key| !key.is_empty())
    }
}

/// Whether the request gives a token or a signature, right or wrong.
pub fn has_proof(head: &Parts) -> bool {
    is_signed(head) || !tokens(head).is_empty()
}

fn is_signed(head: &Parts) -> bool {
    [STANDARD_SIGNATURE, GITHUB_SIGNATURE].iter().any(|name| head.headers.contains_key(*name))
}

/// Empty if the request lacks it.
pub fn header<'a>(head: &'a Parts, name: &str) -> &'a [u8] {
    head.headers.get(name).map(|value| value.as_bytes()).unwrap_or_default()
}

/// Both places count, since a proxy in front may use the Authorization header for itself.
fn tokens(head: &Parts) -> Vec<Vec<u8>> {
    let mut found = Vec::new();
    if let Some((scheme, token)) = header(head, AUTHORIZATION.as_str()).split_at_checked("bearer ".len())
        && scheme.eq_ignore_ascii_case(b"bearer ")
    {
        found.push(token.trim_ascii().to_vec());
    }
    let mut parameters = head.uri.query().unwrap_or_default().split('&');
    if let Some(token) = parameters.find_map(|parameter| parameter.strip_prefix("token=")) {
        // A plus stands for a space, unless somebody pasted a base64 token into the address.
        found.extend([token, &token.replace('+', " ")].map(|token| percent_decode_str(token).collect()));
    }
    found
}

fn sign(key: &[u8], parts: &[&[u8]]) -> Option<Vec<u8>> {
    let signer = Hmac::<Sha256>::new_from_slice(key).ok()?;
    Some(parts.iter().fold(signer, |signer, part| signer.chain_update(part)).finalize().into_bytes().to_vec())
}

/// Compares digests in constant time, so that not even the length of `expected` shows.
fn is_same(given: &[u8], expected: &[u8]) -> bool {
    Sha256::digest(given).as_slice().ct_eq(Sha256::digest(expected).as_slice()).into()
}
