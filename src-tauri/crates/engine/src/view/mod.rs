//! What the engine shows of itself. These shapes are the `--json` output and the window's types.

mod history;
mod status;
pub mod v2;

pub use history::*;
pub use status::*;
