//! How failures of every origin become the two errors that callers see.

use std::io;
use std::path::{Path, PathBuf};

use tokio::task::JoinError;
use waybill_engine::Fault;

use crate::{ErrorCode, RequestError};

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// Another process owns the home folder.
    #[error("Waybill is already running on this home folder")]
    Locked,
    #[error("there is no home folder for this user: set WAYBILL_HOME")]
    NoHome,
    #[error("{} cannot be used: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
}

impl StartError {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}

impl RequestError {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), remedy: None, key: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Invalid, message)
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Failed, message)
    }

    pub fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}

impl From<StartError> for RequestError {
    fn from(error: StartError) -> Self {
        match error {
            StartError::Locked | StartError::NoHome => Self::invalid(error.to_string()),
            StartError::Io { .. } => Self::failed(error.to_string()),
        }
    }
}

impl From<waybill_engine::Error> for RequestError {
    fn from(error: waybill_engine::Error) -> Self {
        match error {
            waybill_engine::Error::Unknown(message) => Self::invalid(message),
            other => Self::failed(other.to_string()),
        }
    }
}

impl From<JoinError> for RequestError {
    fn from(ended: JoinError) -> Self {
        match ended.is_panic() {
            true => Self::failed("Waybill had an internal error").with_remedy("Its log has the details."),
            false => Self::failed("Waybill is stopping"),
        }
    }
}

impl From<Fault> for RequestError {
    fn from(fault: Fault) -> Self {
        Self::failed(fault.to_string()).with_remedy(fault.remedy)
    }
}

impl From<serde_json::Error> for RequestError {
    fn from(error: serde_json::Error) -> Self {
        Self::failed(format!("Waybill's reply cannot be understood: {error}"))
            .with_remedy("If Waybill was just updated, restart it.")
    }
}
