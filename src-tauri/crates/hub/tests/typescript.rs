//! Keeps the window's types in step with Rust's. `make types` writes them.

use std::collections::BTreeMap;
use std::{env, fs};

use ts_rs::{Config, TS, TypeVisitor};
use waybill_hub::engine::view::v2 as view;
use waybill_hub::engine::{Changed, Checked};
use waybill_hub::v2::{Configuration, Renamed, Request};
use waybill_hub::{Catalog, Imported, RequestError};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../ui/src/generated/types.ts");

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

#[test]
fn committed_types_are_current() {
    let generated = generate();
    if env::var_os("WAYBILL_WRITE_TYPES").is_some() {
        fs::write(FILE, &generated).unwrap();
    }
    let committed = fs::read_to_string(FILE).unwrap();
    assert!(committed.lines().eq(generated.lines()), "ui/src/generated/types.ts is stale: run `make types`");
}
