//! Rules: which items go where, and in what words.

mod branch;
mod comparing;
mod condition;
mod default_text;
mod definition;
mod digest;
mod file_pattern;
mod filters;
mod limit;
mod lint;
mod message_template;
mod reply_condition;
mod rule;
mod script_links;
mod spec;
mod spelling;
mod subject;
mod template;
mod text_cache;

pub(crate) use branch::{Branch, Rendered};
pub(crate) use default_text::step_text;
pub use definition::{Attach, BranchDefinition, RuleDefinition};
pub(crate) use digest::{MOST_DIGEST_ITEMS, digest_content, digest_entry_text};
pub(crate) use limit::Limit;
pub(crate) use lint::Vocabulary;
pub use reply_condition::ReplyCondition;
pub(crate) use rule::{Flaw, Rule};
pub use spec::RuleSpec;
pub(crate) use spelling::folded;
pub(crate) use subject::Subject;
pub use template::Template;
pub(crate) use template::is_too_large;
