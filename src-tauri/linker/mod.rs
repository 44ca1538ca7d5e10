//! Linker settings that keep an idle hub small, for the build scripts of both programs.
//! "Idle memory" in docs/performance.md explains them.

use std::env;
use std::process::Command;

/// The first version whose loader reads packed relocations.
const GLIBC_FOR_PACKING: (u32, u32) = (2, 36);

/// `folder` is the way from the package to this file's folder.
pub fn print_settings(folder: &str) {
    println!("cargo::rerun-if-changed={folder}/idle-code.ld");
    let variable = |name| env::var(name).unwrap_or_default();
    let target = variable("TARGET");
    // Not every linker reads such a script, and mold does not.
    let has_default_linker =
        variable("RUSTC_LINKER").is_empty() && !variable("CARGO_ENCODED_RUSTFLAGS").contains("link");
    let is_native_linux = target == "x86_64-unknown-linux-gnu" && target == variable("HOST");
    if variable("PROFILE") != "release" || !is_native_linux || !has_default_linker {
        return;
    }
    println!("cargo::rustc-link-arg-bins=-T{}/{folder}/idle-code.ld", variable("CARGO_MANIFEST_DIR"));
    if glibc_version().is_some_and(|version| version >= GLIBC_FOR_PACKING) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn glibc_version() -> Option<(u32, u32)> {
    let printed = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout;
    let mut numbers = str::from_utf8(&printed).ok()?.trim().strip_prefix("glibc ")?.split('.');
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}
