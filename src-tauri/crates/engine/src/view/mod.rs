//! What the engine shows of itself. These shapes are the `--json` output and the window's types.

pub mod agent;
mod history;
mod status;
pub mod tail;
pub mod v2;

pub use history::*;
pub use status::*;
