//! The lines that a program prints, each in the form of an outbox's line.

mod lines;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use waybill_engine::{Access, Batch, Checked, Fault, FaultKind, Fetch, Source, SourceProfile};

use self::lines::{Cursor, Printed};
use crate::actions::command::{Ended, Excess, Program, TRY_LATER};
use crate::portions::Portions;
use crate::saved::{digest, read_cursor};
use crate::{Context, Interval, SettingError, Settings, TextOrSecret};

const TIMEOUT: Duration = Duration::from_secs(60);

/// Runs a program again and again, and takes each new line that it prints.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Command")]
pub struct CommandSettings {
    /// The program, then each argument. No shell reads them. It prints one JSON object a line, such as
    /// {"text": "Disk almost full"}, and exits with 0.
    #[schemars(title = "Program and arguments")]
    run: Vec<String>,
    /// Variables that it gets on top of Waybill's own. Each is a text or a secret.
    #[serde(default)]
    #[schemars(title = "Environment", extend("x-advanced" = true))]
    env: BTreeMap<String, TextOrSecret>,
    /// How long one run may take. 1m unless set.
    #[schemars(title = "Time-out", extend("x-advanced" = true))]
    timeout: Option<Interval>,
}

impl Settings for CommandSettings {
    type Connector = dyn Source;
    const TYPE: &'static str = "command";

    fn build(self, context: &Context) -> Result<Arc<dyn Source>, SettingError> {
        let timeout = self.timeout.map_or(TIMEOUT, |interval| interval.0);
        if timeout.is_zero() {
            return Err(SettingError::new("timeout", "must be more than 0s"));
        }
        let place = self.place();
        // A destination may have the same name, and its runs must not share a lock with these.
        let context = Context { name: format!("source\0{}", context.name), ..context.clone() };
        let program = Program::new(&self.run, self.env, &context)?;
        Ok(Arc::new(Command { program, timeout, place, portions: Portions::default() }))
    }
}

impl CommandSettings {
    /// A digest, since an argument can be a secret. A new password does not make another place.
    fn place(&self) -> String {
        let variables = self.env.iter().filter_map(|(name, value)| match value {
            TextOrSecret::Text(text) if !crate::holds_secret(&["env", name], text) => {
                Some(format!("{name}={text}"))
            }
            _ => None,
        });
        digest(&Vec::from_iter(self.run.iter().cloned().chain(variables)))
    }
}

struct Command {
    program: Program,
    timeout: Duration,
    place: String,
    portions: Portions,
}

#[async_trait]
impl Access for Command {
    async fn check(&self) -> Result<Checked, Fault> {
        self.program.check().await
    }
}

#[async_trait]
impl Source for Command {
    fn profile(&self) -> SourceProfile {
        SourceProfile::new(&self.place, Duration::from_secs(60))
    }

    fn follows_moves(&self) -> bool {
        true
    }

    fn run_limit(&self) -> Option<Duration> {
        Some(self.timeout)
    }

    async fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        if let Some(batch) = self.portions.next(fetch)? {
            return Ok(batch);
        }
        let (whole, interim_cursor) = self.run(fetch).await?.into_batch()?;
        Ok(self.portions.first(whole, interim_cursor, fetch))
    }
}

impl Command {
    async fn run(&self, fetch: Fetch<'_>) -> Result<Printed, Fault> {
        let output = self.output(self.program.run(&[], self.timeout, Excess::Stop).await?)?;
        let (saved, name, place) =
            (fetch.cursor.map(str::to_owned), self.program.name.clone(), self.place.clone());
        let compare =
            move || Printed::compare(&output, read_cursor::<Cursor>(saved.as_deref())?, &name, place);
        let stopped = |error| Fault::passing("A command's output could not be read").with_detail(error);
        let mut printed = tokio::task::spawn_blocking(compare).await.map_err(stopped)??;
        printed.look_for_known_ids(fetch.known)?;
        Ok(printed)
    }

    /// Nothing counts of a run that failed, since it may have printed only a part.
    fn output(&self, Ended { status, output, errors }: Ended) -> Result<Vec<u8>, Fault> {
        let name = &self.program.name;
        let fault = match &status {
            Ok(status) if status.success() => return Ok(output),
            Ok(status) if status.code() == Some(TRY_LATER) => {
                Fault::passing(format!("{name} asks to run later"))
            }
            Ok(_) => Fault::setup(format!("{name} failed"), "Fix what its error output names."),
            Err(error) if error.kind() == ErrorKind::FileTooLarge => Fault::setup(
                format!("{name} printed more than the limit of 1 MB"),
                "Have it print only its latest lines.",
            ),
            Err(_) => Fault::new(
                FaultKind::Passing,
                format!("{name} timed out and was stopped"),
                "Waybill keeps trying by itself. If it needs longer, raise the timeout.",
            ),
        };
        let how = status.map_or_else(|error| error.to_string(), |status| status.to_string());
        Err(fault.with_detail(if errors.is_empty() { how } else { format!("{how}: {errors}") }))
    }
}
