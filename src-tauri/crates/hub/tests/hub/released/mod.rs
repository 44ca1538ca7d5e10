//! Code that was written against the first release still compiles and runs.

/// The example in that release's docs/extending.md. Never edit it.
mod latest;
mod types;

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::json;
use waybill_connectors::{Context, Kind, Secret, Secrets};
use waybill_engine::view::{JobQuery, JobState};
use waybill_engine::{DestinationSpec, Engine, Fault, Options, Plan, PlanSpec, SystemClock};

struct NoSecrets;

#[async_trait]
impl Secrets for NoSecrets {
    async fn reveal(&self, _: &Secret) -> Result<String, Fault> {
        Err(Fault::passing("There are no secrets"))
    }

    async fn load(&self, _: &str) -> Result<Option<String>, Fault> {
        Ok(None)
    }

    async fn store(&self, _: &str, _: &str) -> Result<(), Fault> {
        Err(Fault::passing("There are no secrets"))
    }

    fn conceal(&self, _: &str) {}
}

#[tokio::test]
async fn the_released_example_delivers_and_refuses() {
    let folder = tempfile::tempdir().unwrap();
    let destination = |name: &str, path: &str| {
        let (folder, secrets) = (folder.path().to_owned(), Arc::new(NoSecrets));
        let context = Context { name: name.to_owned(), folder, timeout: None, secrets };
        let connector = (Kind::of::<latest::LatestSettings>().build)(json!({ "path": path }), &context);
        DestinationSpec::new(name, "latest", connector.unwrap())
    };
    let destinations = vec![destination("good", "latest.txt"), destination("bad", "missing/latest.txt")];
    let engine = Engine::open(Options {
        folder: folder.path().to_owned(),
        clock: Arc::new(SystemClock),
        alerter: None,
        redactor: Arc::default(),
    });
    engine.apply(Plan::compile(PlanSpec { destinations, ..PlanSpec::default() }).unwrap());
    for (to, text) in [("good", "first"), ("good", "second"), ("bad", "third")] {
        engine.send(to, text).unwrap();
    }
    engine.run_once().await;

    assert_eq!(std::fs::read_to_string(folder.path().join("latest.txt")).unwrap(), "second");
    let states: Vec<_> = engine.jobs(&JobQuery::default()).unwrap().iter().map(|job| job.state).collect();
    assert_eq!(states, [JobState::Refused, JobState::Delivered, JobState::Delivered]);
    engine.shutdown().await;
}
