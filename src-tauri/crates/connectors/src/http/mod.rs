//! The HTTP layer that connectors share.
