//! Rules whose destination can never take the items of their source.

use serde_json::{Map, Value};
use waybill_engine::{Destination, Source};

use super::warning;
use crate::config::{Component, Config, ConfigError};

pub fn warnings(config: &Config) -> Vec<ConfigError> {
    let mut found = Vec::new();
    for (index, rule) in config.rules.iter().enumerate() {
        for source in rule.from.iter().filter_map(|name| config.source(name)) {
            for destination in rule.to.iter().filter_map(|name| config.destination(name)) {
                if let Some(why) = mismatch(source, destination) {
                    let message = format!(
                        "in \"{}\", \"{}\" can never take an item of \"{}\": {why}",
                        rule.name, destination.name, source.name
                    );
                    found.push(warning(&["rules", &index.to_string()], "to", message));
                }
            }
        }
    }
    found
}

fn mismatch(source: &Component<dyn Source>, destination: &Component<dyn Destination>) -> Option<String> {
    match (source.type_name(), destination.type_name()) {
        ("imap", _) => None,
        (_, "mailbox") => Some("a mailbox destination files only the mail of an imap source".to_owned()),
        ("folder", "folder") => {
            let (read, saved) = (only_ending(&source.settings)?, only_ending(&destination.settings)?);
            let overlap = read.ends_with(&saved) || saved.ends_with(&read);
            (!overlap).then(|| format!("no file's name ends in both {read} and {saved}"))
        }
        (_, "folder") => {
            Some("a folder destination saves only the files of an imap or folder source".to_owned())
        }
        _ => None,
    }
}

/// What every name that the table's `glob` matches ends in, if that is plain text.
fn only_ending(settings: &Map<String, Value>) -> Option<String> {
    let ending = settings.get("glob")?.as_str()?.rsplit(['*', '?', ']', '}', '/', '\\']).next()?;
    Some(ending.to_ascii_lowercase()).filter(|ending| ending.is_ascii())
}
