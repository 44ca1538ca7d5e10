//! Digests that would go without the items that they gathered.

use std::sync::LazyLock;

use regex::Regex;

use super::warning;
use crate::config::{Config, ConfigError};

pub fn warnings(config: &Config) -> Vec<ConfigError> {
    let mut found = Vec::new();
    for (index, rule) in config.rules.iter().enumerate().filter(|(_, rule)| rule.digest.is_some()) {
        let message = format!(
            "the digest \"{}\" goes without its items; list them with {{% for item in items %}}",
            rule.name
        );
        let mut check = |table: &[&str], text: &Option<String>, html: &Option<String>| {
            for (key, template) in [("text", text), ("html", html)] {
                if template.as_deref().is_some_and(|template| !uses_items(template)) {
                    found.push(warning(table, key, message.clone()));
                }
            }
        };
        let index = index.to_string();
        check(&["rules", &index], &rule.text, &rule.html);
        for (position, branch) in rule.then.iter().enumerate() {
            check(&["rules", &index, "then", &position.to_string()], &branch.text, &branch.html);
        }
    }
    found
}

/// A step gets the whole digest, so its answer stands for the items.
fn uses_items(template: &str) -> bool {
    static USE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{[{%][^}]*\b(items|results?)\b").expect("a valid pattern"));
    USE.is_match(template)
}
