mod environment;
#[cfg(windows)]
mod job_object;
mod process;
mod program;
#[cfg(unix)]
mod watchdog;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, FaultKind, Handling, Message, OnDoubt,
    Outcome, Receipt, Scope,
};

pub use self::process::{Ended, Excess};
pub use self::program::{NotStarted, Program};
use super::envelope;
use crate::{Context, SettingError, Settings, TextOrSecret};

const TIMEOUT: Duration = Duration::from_secs(600);

/// `EX_TEMPFAIL` of sysexits.h.
pub const TRY_LATER: i32 = 75;

/// Runs a script or an agent, with the message and its item as JSON on standard input.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Command")]
pub struct CommandSettings {
    /// The program, then each argument. No shell reads them. Exit status 0 means done, and 75 try later.
    #[schemars(title = "Program and arguments")]
    run: Vec<String>,
    /// Variables that it gets on top of Waybill's own. Each is a text or a secret.
    #[serde(default)]
    #[schemars(title = "Environment", extend("x-advanced" = true))]
    env: BTreeMap<String, TextOrSecret>,
}

impl Settings for CommandSettings {
    type Connector = dyn Destination;
    const TYPE: &'static str = "command";

    fn build(self, context: &Context) -> Result<Arc<dyn Destination>, SettingError> {
        let program = Program::new(&self.run, self.env, context)?;
        Ok(Arc::new(Command { program, timeout: context.timeout.unwrap_or(TIMEOUT) }))
    }
}

struct Command {
    program: Program,
    timeout: Duration,
}

impl Command {
    fn sort(&self, Ended { status, output, errors }: Ended) -> Outcome {
        let name = &self.program.name;
        let explain = |fault: Fault, how: String| {
            fault.with_detail(if errors.is_empty() { how } else { format!("{how}: {errors}") })
        };
        let status = match status {
            Ok(status) => status,
            Err(error) => {
                let remedy =
                    "Look at what it did, then resend or dismiss. If it needs longer, raise the timeout.";
                let fault =
                    Fault::new(FaultKind::Passing, format!("{name} timed out and was stopped"), remedy);
                return Outcome::InDoubt(explain(fault, error.to_string()));
            }
        };
        let how = status.to_string();
        match process::exit_code(status) {
            Some(0) => Outcome::Delivered(Receipt {
                proof: format!("{name} exited with 0"),
                output: Some(process::as_text(&output)),
            }),
            Some(TRY_LATER) => {
                Outcome::Later(explain(Fault::passing(format!("{name} asks to run later")), how))
            }
            Some(_) => {
                let fault =
                    Fault::setup(format!("{name} failed"), "Fix what its error output names, then retry.");
                Outcome::Refused(Scope::Message, explain(fault, how))
            }
            None => {
                let remedy = "Look at what it did, then resend or dismiss.";
                let ending =
                    if cfg!(windows) { "crashed or was interrupted" } else { "was ended by a signal" };
                let fault = Fault::new(FaultKind::Passing, format!("{name} {ending}"), remedy);
                Outcome::InDoubt(explain(fault, how))
            }
        }
    }
}

#[async_trait]
impl Access for Command {
    async fn check(&self) -> Result<Checked, Fault> {
        self.program.check().await
    }
}

#[async_trait]
impl Destination for Command {
    fn profile(&self) -> DestinationProfile {
        let usual = DestinationProfile::new(OnDoubt::Resend, self.timeout);
        DestinationProfile { answers: true, handling: Handling::Reads, ..usual }
    }

    fn allows_parallel(&self) -> bool {
        true
    }

    fn carries_files(&self) -> bool {
        true
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        self.send_message(delivery, &Message::default()).await
    }

    async fn send_message(&self, delivery: &Delivery, message: &Message) -> Outcome {
        let input = envelope::write(envelope::for_command, delivery, message).await;
        match self.program.run(&input, self.timeout, Excess::Discard).await {
            Ok(ended) => self.sort(ended),
            Err(NotStarted::Failed(fault)) => Outcome::not_done(fault),
            Err(NotStarted::Unprepared(fault)) => Outcome::Later(fault),
        }
    }
}
