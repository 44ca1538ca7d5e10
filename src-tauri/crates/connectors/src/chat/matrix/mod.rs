mod api;
mod catch_up;
mod content;
mod cursor;
mod destination;
mod event;
mod media;
mod open_room;
mod original;
mod overlap;
mod rooms;
mod settings;
mod sign_in;
mod source;
mod sync;

pub use settings::MatrixSettings;
pub use sign_in::MatrixSession;
pub use source::MatrixSourceSettings;

/// Whether it is one user's whole id, such as `@pat:example.org`.
pub fn is_matrix_id(entry: &str) -> bool {
    let parts = entry.strip_prefix('@').and_then(|rest| rest.split_once(':'));
    parts.is_some_and(|(user, server)| {
        !user.is_empty() && !server.is_empty() && !server.contains(['@', '/']) && !entry.contains([',', ' '])
    })
}
