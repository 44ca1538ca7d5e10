//! Rules: which items go where, and in what words.

mod filters;
mod lint;
mod template;

pub use template::Template;
