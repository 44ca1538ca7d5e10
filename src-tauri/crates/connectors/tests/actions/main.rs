#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
mod support;
