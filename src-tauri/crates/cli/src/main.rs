//! `waybill`: reads the arguments, asks the hub, and prints the answer.

mod args;
mod commands;
mod fate;
mod output;
mod text;

use std::process::ExitCode;

use clap::Parser;
use waybill_hub::ErrorCode;

use args::Args;
use output::{Output, remark};

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Args { command, json } = Args::parse();
    let mut out = Output::new(json);
    let outcome = commands::perform(command, &mut out).await;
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
