//! Rules: which items go where, and in what words.

mod filters;
mod lint;
mod rule;
mod template;

pub(crate) use lint::Vocabulary;
pub(crate) use rule::{Rule, digest_content};
pub use template::Template;
