//! Keeps the window's types, and the schemas that its tests use, in step with Rust's. `make types` writes them.

use std::collections::BTreeMap;
use std::{env, fs};

use serde_json::{Value, json};
use ts_rs::{Config, TS, TypeVisitor};
use waybill_hub::engine::view::v2 as view;
use waybill_hub::engine::{Changed, Checked};
use waybill_hub::settings::InvalidFile;
use waybill_hub::v2::{Configuration, Renamed, Request};
use waybill_hub::{Catalog, Home, Hub, Imported, RequestError};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../ui/src/generated");

/// The declarations of the types that it visits and of all that they mention, by name.
struct Declarations {
    config: Config,
    found: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_none() {
            return;
        }
        let text = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
        match self.found.insert(T::ident(&self.config), text.clone()) {
            Some(other) => assert_eq!(other, text, "a released type is used beside its successor"),
            None => T::visit_dependencies(self),
        }
    }
}

fn generate() -> String {
    let mut all = Declarations { config: Config::new().with_large_int("number"), found: BTreeMap::new() };
    all.visit::<Request>();
    all.visit::<RequestError>();
    all.visit::<Catalog>();
    all.visit::<Changed>();
    all.visit::<Checked>();
    all.visit::<Configuration>();
    all.visit::<Imported>();
    all.visit::<InvalidFile>();
    all.visit::<Renamed>();
    all.visit::<view::Audit>();
    all.visit::<view::ChartDay>();
    all.visit::<view::ItemView>();
    all.visit::<view::JobView>();
    all.visit::<view::Preview>();
    all.visit::<view::RemovalEffect>();
    all.visit::<view::RuleSummary>();
    all.visit::<view::Sent>();
    all.visit::<view::Status>();
    all.visit::<view::TurnedAway>();
    all.visit::<view::Why>();
    let body = all.found.into_values().collect::<Vec<_>>().join("\n");
    let body = body.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    format!("// Generated from the Rust types by `make types`. Do not edit.\n\n{body}\n")
}

fn assert_current(name: &str, generated: &str) {
    let file = format!("{FOLDER}/{name}");
    if env::var_os("WAYBILL_WRITE_TYPES").is_some() {
        fs::write(&file, generated).expect("a file that can be written");
    }
    let committed = fs::read_to_string(file).expect("a committed file");
    assert!(committed.lines().eq(generated.lines()), "ui/src/generated/{name} is stale: run `make types`");
}

#[test]
fn committed_types_are_current() {
    assert_current("types.ts", &generate());
}

/// Help texts change often, and no test of the window reads them.
fn remove_help(value: &mut Value) {
    if let Value::Object(table) = value {
        table.retain(|key, inner| {
            !(inner.is_string() && ["description", "help", "$schema"].contains(&key.as_str()))
        });
        table.values_mut().for_each(remove_help);
    } else if let Value::Array(list) = value {
        list.iter_mut().for_each(remove_help);
    }
}

#[tokio::test]
async fn committed_schemas_are_current() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("waybill.toml"), "").unwrap();
    let hub = Hub::for_one_pass(Home::at(folder.path()).unwrap()).unwrap();
    let mut catalog = hub.ask(serde_json::from_value(json!({ "type": "catalog" })).unwrap()).await.unwrap();
    hub.shutdown();
    remove_help(&mut catalog);
    let lines = |group: &str| {
        catalog[group].as_array().unwrap().iter().map(Value::to_string).collect::<Vec<_>>().join(",\n")
    };
    let text = format!(
        "{{\"sources\": [\n{}\n], \"destinations\": [\n{}\n]}}\n",
        lines("sources"),
        lines("destinations")
    );
    assert_current("catalog.json", &text);
}
