//! The commands that check or change how Waybill is set up.

mod matrix;

use std::io::{self, IsTerminal, Read};
use std::path::Path;

use serde_json::{Value, json};
use waybill_hub::connectors::Context;
use waybill_hub::engine::Checked;
use waybill_hub::engine::view::v2::{ComponentKind, ComponentRef, NameKind, StoreName};
use waybill_hub::{Client, ComponentDraft, Configuration, Imported, Request, RequestError, v2};

use super::{Outcome, carry_out, deliver};
use crate::output::{Output, remark};
use crate::text::{counted, label, sentence};

const LONGEST_SECRET: u64 = 64 * 1024;

pub async fn allow(
    client: &mut Client,
    source: String,
    sender: String,
    replay: bool,
    out: &mut Output,
) -> Outcome {
    let request = Request::Allow { source: source.clone(), senders: vec![sender], replay };
    let items: Vec<String> = client.request(request).await?;
    let list = allowlist(client, &source).await?;
    let reports = if replay { deliver::await_first_attempts(client, &items).await? } else { Vec::new() };
    out.show(&json!({ "allow": list, "replayed": reports }), |out| {
        print_allowlist(&source, &list, out);
        if replay {
            deliver::print_all(&reports, "Nothing from that sender was dropped.", out);
        }
    });
    Ok(deliver::all_well(&reports))
}

pub async fn disallow(client: &mut Client, source: String, sender: String, out: &mut Output) -> Outcome {
    client.request::<()>(Request::Disallow { source: source.clone(), senders: vec![sender] }).await?;
    let list = allowlist(client, &source).await?;
    out.show(&json!({ "allow": list }), |out| print_allowlist(&source, &list, out));
    Ok(true)
}

async fn allowlist(client: &mut Client, name: &str) -> Result<Vec<String>, RequestError> {
    let config: Configuration = client.request(Request::Configuration).await?;
    let source = config.sources.into_iter().find(|source| source.name == name);
    let list = source.and_then(|mut source| source.draft.settings.remove("allow"));
    Ok(list.map(serde_json::from_value).transpose()?.unwrap_or_default())
}

fn print_allowlist(source: &str, list: &[String], out: &mut Output) {
    out.line(match list {
        [] => format!("{source} now allows nobody."),
        _ if list.iter().any(|entry| entry == "*") => {
            format!("{source} allows everybody, because its list has *.")
        }
        _ => format!("{source} now allows only: {}", list.join(", ")),
    });
}

/// A source and a destination may share a name. An unknown one is left for the hub to report.
async fn components_named(
    client: &mut Client,
    name: &str,
) -> Result<Vec<(ComponentRef, bool)>, RequestError> {
    let found = named(client.request(Request::Configuration).await?, name);
    let found: Vec<_> = found
        .into_iter()
        .map(|(component, draft)| (component, draft.settings.contains_key("oauth")))
        .collect();
    let unknown = ComponentRef { kind: ComponentKind::Source, name: name.to_owned() };
    Ok(if found.is_empty() { vec![(unknown, false)] } else { found })
}

fn named(config: Configuration, name: &str) -> Vec<(ComponentRef, ComponentDraft)> {
    let groups = [(ComponentKind::Source, config.sources), (ComponentKind::Destination, config.destinations)];
    let found = groups.into_iter().filter_map(|(kind, group)| {
        let configured = group.into_iter().find(|each| each.name == name)?;
        Some((ComponentRef { kind, name: name.to_owned() }, configured.draft))
    });
    found.collect()
}

pub async fn test(client: &mut Client, name: &str, out: &mut Output) -> Outcome {
    let mut results = Vec::new();
    for (component, _) in components_named(client, name).await? {
        let kind = component.kind;
        match client.request::<Checked>(Request::Test { component, draft: None }).await {
            Err(error) if error.code == waybill_hub::ErrorCode::Invalid => return Err(error),
            result => results.push((kind, result)),
        }
    }
    let reports = results.iter().map(|(kind, result)| match result {
        Ok(Checked { proves, does_not_prove }) => {
            json!({ "name": name, "kind": kind, "passed": true, "proves": proves, "does_not_prove": does_not_prove })
        }
        Err(error) => json!({ "name": name, "kind": kind, "passed": false, "error": error.message, "remedy": error.remedy }),
    });
    out.show(&reports.collect::<Value>(), |out| {
        for (kind, result) in &results {
            let (verdict, lines) = match result {
                Ok(checked) => {
                    ("passed", [checked.proves.clone(), format!("Not checked: {}", checked.does_not_prove)])
                }
                Err(error) => {
                    ("failed", [sentence(&error.message), error.remedy.clone().unwrap_or_default()])
                }
            };
            out.line(format!("The {} {name} {verdict}.", label(kind)));
            out.block("  ", lines.join("\n").trim());
        }
    });
    Ok(results.iter().all(|(_, result)| result.is_ok()))
}

pub async fn sign_in(client: &mut Client, name: &str, browser: bool, out: &mut Output) -> Outcome {
    let mut components = components_named(client, name).await?;
    let mut on_matrix = named(client.request(Request::Configuration).await?, name);
    on_matrix.retain(|(_, draft)| draft.type_name.eq_ignore_ascii_case("matrix"));
    if !on_matrix.is_empty() || components.iter().any(|(_, oauth)| *oauth) {
        components.retain(|(_, oauth)| *oauth);
    }
    matrix::sign_in(client, &on_matrix).await?;
    for (component, _) in components {
        let url: String = client.request(Request::SignIn { component: component.clone() }).await?;
        remark("Sign in at this address, in a browser on this machine:");
        remark(&url);
        if browser && let Err(error) = open::that_detached(&url) {
            remark(&format!("No browser could be opened ({error}), so open it yourself."));
        }
        client.request::<()>(Request::AwaitSignIn { component }).await?;
    }
    out.show(&json!({ "done": true }), |out| out.line("Signed in."));
    Ok(true)
}

/// Never from an argument, which other users and the shell's history would see.
pub async fn set_secret(client: &mut Client, name: String, out: &mut Output) -> Outcome {
    let value =
        read_secret(&name).map_err(|error| RequestError::invalid(format!("no secret was read: {error}")))?;
    let done = format!("Stored. Use it as {{ keyring = {} }}.", json!(name));
    carry_out(client, Request::SetSecret { name, value }, &done, out).await
}

pub async fn remove_secret(client: &mut Client, name: String, out: &mut Output) -> Outcome {
    let in_use: bool = client.ask(v2::Request::RemoveSecret { name }).await?;
    out.show(&json!({ "done": true, "in_use": in_use }), |out| {
        out.line("Removed.");
        if in_use {
            out.line(
                "Warning: waybill.toml still names it, so what needs it fails until you store it again.",
            );
        }
    });
    Ok(true)
}

fn read_secret(name: &str) -> io::Result<String> {
    if io::stdin().is_terminal() {
        return rpassword::prompt_password(format!("Secret for {name}: "));
    }
    let text = io::read_to_string(io::stdin().take(LONGEST_SECRET))?;
    if text.len() as u64 == LONGEST_SECRET {
        return Err(io::Error::other("a secret must be shorter than 64 KB"));
    }
    Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
}

pub async fn rename(
    client: &mut Client,
    kind: Option<NameKind>,
    old: String,
    new: String,
    out: &mut Output,
) -> Outcome {
    let renamed: v2::Renamed = client.ask(v2::Request::Rename { kind, old, new }).await?;
    out.show(&renamed, |out| {
        let v2::Renamed { kind, old, new, edits, warnings } = &renamed;
        out.line(match edits {
            0 => format!("waybill.toml has the name \"{new}\" already. It now has the history of \"{old}\"."),
            _ => format!(
                "Renamed the {} \"{old}\" to \"{new}\", in {} of waybill.toml.",
                label(kind),
                counted(*edits, "place")
            ),
        });
        if *kind == NameKind::Destination {
            out.line("Scripts that name it, in `send --to` or in an outbox's lines, need the new name.");
        }
        warnings.iter().for_each(|warning| out.line(format!("Warning: {warning}")));
    });
    Ok(true)
}

pub async fn import(client: &mut Client, file: &Path, out: &mut Output) -> Outcome {
    let imported: Imported = client.request(Request::Import { path: absolute(file)? }).await?;
    let from = names_for_rule(&imported.added, client.request(Request::Configuration).await?);
    out.show(&imported, |out| {
        imported.skipped.iter().for_each(|reason| out.line(reason));
        out.line(format!("Added {}.", counted(imported.added.len(), "feed")));
        if !imported.added.is_empty() {
            out.line(format!("For a rule to read them: from = {}", json!(from)));
        }
    });
    Ok(true)
}

/// The tags of these sources, and the names of those that have none.
fn names_for_rule(added: &[String], config: Configuration) -> Vec<String> {
    let mut names = Vec::new();
    for source in config.sources.into_iter().filter(|source| added.contains(&source.name)) {
        // The outermost folder holds the feeds of the folders within it.
        let tag = source.draft.settings.get("tags").and_then(|tags| tags[0].as_str());
        let name = tag.map_or(source.name, |tag| format!("tag:{tag}"));
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

pub async fn set_aside(client: &mut Client, store: StoreName, out: &mut Output) -> Outcome {
    let path: String = client.request(Request::SetAside { store }).await?;
    out.show(&json!({ "path": path }), |out| {
        out.line(format!("The old {store} is now {path}. `waybill audit` shows what needs you."));
    });
    Ok(true)
}

/// A running hub has another working folder.
pub fn absolute(path: &Path) -> Result<String, RequestError> {
    let unusable =
        |cause: &str| RequestError::invalid(format!("the path {} cannot be used: {cause}", path.display()));
    let whole =
        std::path::absolute(Context::expand_home(path)).map_err(|error| unusable(&error.to_string()))?;
    whole.into_os_string().into_string().map_err(|_| unusable("it is not Unicode"))
}
