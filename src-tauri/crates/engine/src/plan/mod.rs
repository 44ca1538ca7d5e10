//! What the engine is told to run.

mod spec;

pub use spec::*;
