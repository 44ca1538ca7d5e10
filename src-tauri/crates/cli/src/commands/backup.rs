//! `backup`.

use std::path::Path;

use serde_json::json;
use waybill_hub::{Client, Request};

use super::{Outcome, absolute};
use crate::output::Output;

pub async fn backup(client: &mut Client, folder: &Path, out: &mut Output) -> Outcome {
    let folder = absolute(folder)?;
    client.request::<()>(Request::Backup { folder: folder.clone() }).await?;
    let copies = client.home().data_folder().join("files");
    let left_out = [
        "Secrets and sign-ins in the keyring, and secrets that come from `env` or a command".to_owned(),
        format!("The copies of files that unsent messages carry, in {}", copies.display()),
        "The files that the configuration names, such as outboxes, folders and scripts".to_owned(),
        "The log, and whether automations are paused".to_owned(),
    ];
    out.show(&json!({ "done": true, "left_out": left_out }), |out| {
        out.line(format!("Copied the stores and the configuration to {folder}. The copy leaves out:"));
        left_out.iter().for_each(|what| out.line(format!("  - {what}")));
        out.line(
            "Keep it private: it has your items, and any secret that is written in waybill.toml itself.",
        );
    });
    Ok(true)
}
