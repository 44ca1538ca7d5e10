//! The headers that the configuration adds to a request.

use std::collections::BTreeMap;

use reqwest::header::{HeaderName, HeaderValue};
use waybill_engine::Fault;

use crate::{Secret, SettingError};

/// Headers that frame the request.
const FRAMING: [&str; 2] = ["content-length", "transfer-encoding"];

/// `reserved` are further headers that Waybill sets, in lower case.
pub fn name(written: &str, reserved: &[&str]) -> Result<HeaderName, SettingError> {
    let parsed = HeaderName::try_from(written)
        .map_err(|_| error(written, format!("\"{written}\" is not a header name")))?;
    match FRAMING.contains(&parsed.as_str()) || reserved.contains(&parsed.as_str()) {
        true => Err(error(written, format!("Waybill sets the {written} header itself"))),
        false => Ok(parsed),
    }
}

/// Validates a value that is written out in the configuration. A stored one is checked at use.
pub fn check_written(written_name: &str, name: &HeaderName, text: &str) -> Result<(), SettingError> {
    value(name, text.trim()).map(drop).map_err(|fault| error(written_name, fault.cause))
}

pub fn value(name: &HeaderName, text: &str) -> Result<HeaderValue, Fault> {
    HeaderValue::from_bytes(text.as_bytes()).map_err(|_| {
        let cause = format!("The {name} header holds a line break or another control character");
        Fault::setup(cause, "Store its value again, then retry.")
    })
}

fn error(name: &str, message: String) -> SettingError {
    SettingError::new(&format!("headers.{name}"), message)
}

/// Validates headers whose values may be secrets.
pub fn with_secrets(
    written: BTreeMap<String, Secret>,
    reserved: &[&str],
) -> Result<Vec<(HeaderName, Secret)>, SettingError> {
    let header = |(written, value): (String, Secret)| {
        let parsed = name(&written, reserved)?;
        if let Secret::Plain(text) = &value {
            check_written(&written, &parsed, text)?;
        }
        Ok((parsed, value))
    };
    written.into_iter().map(header).collect()
}
