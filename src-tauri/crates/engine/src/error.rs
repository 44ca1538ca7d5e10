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
