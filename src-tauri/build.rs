//! Builds the window's page, so that `cargo build` and `cargo install` need no other step.

mod linker;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let page = build_page(&out)?;
    // A list, because a lone Windows path would be read as a URL.
    let config = serde_json::json!({ "build": { "frontendDist": [page] } });
    println!("cargo:rustc-env=TAURI_CONFIG={config}");
    linker::print_settings("linker");
    tauri_build::try_build(tauri_build::Attributes::new())?;
    Ok(())
}

/// Works on a copy, since a build script may write only below `out`.
fn build_page(out: &Path) -> io::Result<PathBuf> {
    let (project, page) = (out.join("ui"), out.join("page"));
    fs::create_dir_all(&project)?;
    for stale in sources(&project)? {
        if stale.is_dir() { fs::remove_dir_all(stale)? } else { fs::remove_file(stale)? }
    }
    for source in sources(Path::new("../ui"))? {
        println!("cargo:rerun-if-changed={}", source.display());
        copy_into(&source, &project)?;
    }
    copy_recipes(&out.join("docs"))?;

    let lock = fs::read(project.join("package-lock.json"))?;
    let installed = project.join("node_modules/.installed-lock");
    if !fs::read(&installed).is_ok_and(|previous| previous == lock) {
        run(npm(&project).args(["ci", "--include=dev", "--prefer-offline", "--no-audit", "--no-fund"]))?;
        fs::write(installed, lock)?;
    }
    run(npm(&project).args(["run", "build", "--", "--outDir", "../page"]))?;
    Ok(page)
}

/// The page's gallery is made from the manual's recipes, which it finds in `../docs`.
fn copy_recipes(docs: &Path) -> io::Result<()> {
    if docs.exists() {
        fs::remove_dir_all(docs)?;
    }
    fs::create_dir(docs)?;
    for source in ["../docs/recipes.md", "../docs/recipes"] {
        println!("cargo:rerun-if-changed={source}");
        copy_into(Path::new(source), docs)?;
    }
    Ok(())
}

fn sources(project: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(project)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| !path.ends_with("node_modules") && !path.ends_with("dist"));
    Ok(paths)
}

fn copy_into(source: &Path, folder: &Path) -> io::Result<()> {
    let copy = folder.join(source.file_name().unwrap_or_default());
    if !source.is_dir() {
        return fs::copy(source, copy).map(drop);
    }
    fs::create_dir(&copy)?;
    fs::read_dir(source)?.try_for_each(|entry| copy_into(&entry?.path(), &copy))
}

fn npm(project: &Path) -> Command {
    let mut command = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    // Cargo reads standard output as instructions.
    command.current_dir(project).stdout(io::stderr());
    command
}

fn run(command: &mut Command) -> io::Result<()> {
    let problem = match command.status() {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => status.to_string(),
        Err(error) => error.to_string(),
    };
    Err(io::Error::other(format!("npm failed ({problem}). Building the window needs Node 20.19 or later.")))
}
