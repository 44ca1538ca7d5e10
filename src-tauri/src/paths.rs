//! Paths that the page cannot find by itself.

use std::env;

use serde::{Deserialize, Serialize};
use tauri::{Window, command};
use tauri_plugin_dialog::{DialogExt, FilePath};
use tokio::sync::oneshot;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PathKind {
    File,
    NewFile,
    Folder,
}

/// Shows the system's chooser. `None` if the person cancels it.
#[command]
pub async fn choose_path(window: Window, kind: PathKind, title: String) -> Option<String> {
    let (sender, chosen) = oneshot::channel();
    let answer = move |path: Option<FilePath>| drop(sender.send(path));
    let chooser = window.dialog().file().set_title(title).set_parent(&window);
    match kind {
        PathKind::File => chooser.pick_file(answer),
        PathKind::NewFile => chooser.save_file(answer),
        PathKind::Folder => chooser.pick_folder(answer),
    }
    chosen.await.ok().flatten().map(|path| path.to_string())
}

/// What an agent's client needs in order to run `waybill` on this app's home.
#[derive(Serialize)]
pub struct CommandLine {
    program: String,
    /// `WAYBILL_HOME`, if it is set.
    home: Option<String>,
}

#[command]
pub async fn command_line() -> CommandLine {
    let name = format!("waybill{}", env::consts::EXE_SUFFIX);
    let beside = env::current_exe().ok().map(|app| app.with_file_name(&name)).filter(|path| path.is_file());
    let home = env::var_os("WAYBILL_HOME").and_then(|home| std::path::absolute(home).ok());
    CommandLine {
        program: beside.map_or(name, |path| path.to_string_lossy().into_owned()),
        home: home.map(|path| path.to_string_lossy().into_owned()),
    }
}
