//! The hub as a Rust caller and the window use it.

mod released;
mod saving;
