//! `file` destinations that would write where no message belongs.

use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use waybill_connectors::PathWorker;

use super::warning;
use crate::Home;
use crate::config::{Config, ConfigError};

const LOOK_LIMIT: Duration = Duration::from_secs(3);
const STORES: [&str; 6] =
    ["items.db", "items.db-wal", "items.db-shm", "queue.db", "queue.db-wal", "queue.db-shm"];

/// A file that must not be appended to, and what would happen if it were.
type Reserved = (PathBuf, String);

pub async fn warnings(config: &Config, home: &Home) -> Vec<ConfigError> {
    let mut found = Vec::new();
    for destination in config.destinations.iter().filter(|each| each.type_name() == "file") {
        let Some(path) = destination.connector.profile().writes else { continue };
        let reserved = reserved(config, home, &destination.name);
        let worker = PathWorker::new(&path);
        let flaw = worker.run_within(LOOK_LIMIT, move || flaw(&path, &reserved)).await;
        if let Some(message) =
            flaw.unwrap_or_else(|fault| Some(format!("it was not checked: {}", fault.cause)))
        {
            found.push(warning(&["destinations", &destination.name], "path", message));
        }
    }
    found
}

fn reserved(config: &Config, home: &Home, destination: &str) -> Vec<Reserved> {
    let mut reserved = vec![
        (home.config_path(), "it is waybill.toml itself, which a message would make invalid".to_owned()),
        (home.log_path(), "it is Waybill's own log, whose old lines are deleted".to_owned()),
    ];
    let damages = |name: &str| format!("it is {name}, which a message would damage");
    reserved.extend(STORES.map(|name| (home.data_folder().join(name), damages(name))));
    for source in &config.sources {
        let profile = source.connector.profile();
        let is_fed = config.rules.iter().any(|rule| {
            rule.destinations().any(|name| name == destination)
                && config.sources_of(rule).any(|each| each.name == source.name)
        });
        match (source.type_name(), profile.reads) {
            ("imessage", _) => reserved.push((profile.place.into(), damages("the Messages database"))),
            ("outbox", Some(path)) if is_fed => {
                reserved.push((
                    path,
                    format!("it is the outbox \"{}\", so a rule would feed itself", source.name),
                ));
            }
            _ => {}
        }
    }
    reserved
}

fn flaw(path: &Path, reserved: &[Reserved]) -> Option<String> {
    if path.is_dir() {
        return Some("it is a folder, so every message will be refused".to_owned());
    }
    let resolved = resolve(path);
    let is_same = |other: &Path| resolve(other) == resolved || is_hard_link(path, other);
    reserved.iter().find(|(other, _)| is_same(other)).map(|(_, message)| message.clone())
}

/// Follows links and `..` as far as the path exists, and goes by its spelling from there.
fn resolve(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut resolved, part| {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            part => resolved.push(part),
        }
        resolved.canonicalize().unwrap_or(resolved)
    })
}

#[cfg(unix)]
fn is_hard_link(a: &Path, b: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let number = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    number(a).is_some_and(|a| Some(a) == number(b))
}

#[cfg(not(unix))]
fn is_hard_link(_: &Path, _: &Path) -> bool {
    false
}
