use crate::view::StoreName;

/// Why a request to the engine was not carried out.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("{cause}")]
    Store { store: StoreName, cause: String },
    /// The request names something that does not exist.
    #[error("{0}")]
    Unknown(String),
    /// The request makes no sense for the state that its subject is in.
    #[error("{0}")]
    Refused(String),
}

pub(crate) trait Reported<T> {
    /// For a failure that the store has already recorded, so that the status shows it. The work is
    /// taken up again when the store is back.
    fn reported(self) -> Option<T>;
}

impl<T> Reported<T> for Result<T, Error> {
    fn reported(self) -> Option<T> {
        self.inspect_err(|error| debug_assert!(matches!(error, Error::Store { .. }), "{error}")).ok()
    }
}
