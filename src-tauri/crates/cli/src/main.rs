//! `waybill`: reads the arguments, asks the hub, and prints the answer.

mod args;
mod commands;
mod examples;
mod message;
mod output;
mod pages;
mod report;
mod review;
mod suggest;
mod text;

use std::process::ExitCode;

use clap::FromArgMatches;
use waybill_hub::{ErrorCode, RequestError};

use args::Args;
use output::{Output, remark};

fn main() -> ExitCode {
    let parsed = Args::from_arg_matches(&examples::command_line().get_matches());
    let Args { command, json } = parsed.unwrap_or_else(|error| error.exit());
    let mut out = Output::new(json);
    let outcome = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => {
            let outcome = runtime.block_on(commands::perform(command, &mut out));
            // A look at a path that hangs must not keep the command from ending.
            runtime.shutdown_background();
            outcome
        }
        Err(error) => Err(RequestError::failed(format!("the command cannot start: {error}"))),
    };
    match out.finish().and(outcome) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            remark(&format!("waybill: {}", error.message));
            if let Some(remedy) = &error.remedy {
                remark(remedy);
            }
            ExitCode::from(if error.code == ErrorCode::Invalid { 2 } else { 1 })
        }
    }
}
