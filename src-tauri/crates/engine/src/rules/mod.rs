//! Rules: which items go where, and in what words.

mod comparing;
mod default_text;
mod definition;
mod filters;
mod lint;
mod rule;
mod spec;
mod spelling;
mod template;

pub use definition::{Attach, BranchDefinition, RuleDefinition};
pub(crate) use lint::Vocabulary;
pub(crate) use rule::{Rule, digest_content};
pub use spec::RuleSpec;
pub use template::Template;
