//! Why a request is not taken.

use hyper::StatusCode;

/// Its words are fixed, so that nothing of a request reaches the status or a store through them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    UnknownPath,
    NotPost,
    NoToken,
    WrongToken,
    NoSignature,
    WrongSignature,
    StaleSignature,
    TooLarge,
    Unfinished,
    Compressed,
    NotText,
    UnknownCharset,
    BadJson,
    BadMultipart,
    HasFile,
    /// The only one that is Waybill's own fault.
    NotSaved,
}

impl Refusal {
    pub fn status(self) -> StatusCode {
        match self {
            Self::UnknownPath => StatusCode::NOT_FOUND,
            Self::NotPost => StatusCode::METHOD_NOT_ALLOWED,
            Self::NoToken | Self::WrongToken => StatusCode::UNAUTHORIZED,
            Self::NoSignature | Self::WrongSignature | Self::StaleSignature => StatusCode::UNAUTHORIZED,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Unfinished => StatusCode::REQUEST_TIMEOUT,
            Self::Compressed | Self::UnknownCharset | Self::HasFile => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Self::NotText | Self::BadJson | Self::BadMultipart => StatusCode::BAD_REQUEST,
            Self::NotSaved => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    /// Scanners post to every open port, but seldom to a source's path with a token or a signature. A request
    /// that broke off may well pass at its next try.
    pub fn needs_human(self) -> bool {
        !matches!(
            self,
            Self::UnknownPath
                | Self::NotPost
                | Self::NoToken
                | Self::NoSignature
                | Self::Unfinished
                | Self::NotSaved
        )
    }

    pub fn cause(self) -> &'static str {
        match self {
            Self::UnknownPath => "no source on this address has that path",
            Self::NotPost => "the method is not POST",
            Self::NoToken => "the token is missing",
            Self::WrongToken => "the token is wrong",
            Self::NoSignature => "the Standard Webhooks or GitHub signature is missing",
            Self::WrongSignature => "the signature is wrong",
            Self::StaleSignature => "the signature's timestamp is more than 5 minutes from now",
            Self::TooLarge => "the body is larger than the limit of 1 MB",
            Self::Unfinished => "the body did not arrive whole within 30 s",
            Self::Compressed => "the body is compressed",
            Self::NotText => "the body is not text in UTF-8, or in the charset that it names",
            Self::UnknownCharset => "the body's charset is unknown",
            Self::BadJson => "the body is not valid JSON",
            Self::BadMultipart => "the multipart form is malformed",
            Self::HasFile => "the form holds a file, and only text is taken",
            Self::NotSaved => "it cannot be saved just now, so send it again later",
        }
    }
}
