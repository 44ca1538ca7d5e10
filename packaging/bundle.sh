#!/bin/sh
# Builds the .dmg on macOS, or the installer on Windows (in Git Bash), in target/package. Each holds both programs.
set -eu
cd "$(dirname "$0")/.."

TAURI_CLI=@tauri-apps/cli@2.13.0
host=$(rustc --print host-tuple)
case $host in
  *-apple-darwin)
    format=dmg suffix=
    export MACOSX_DEPLOYMENT_TARGET=13.3
    ;;
  *-windows-msvc)
    format=nsis suffix=.exe
    # Otherwise waybill.exe needs the Visual C++ runtime, which Windows does not come with.
    export RUSTFLAGS="${RUSTFLAGS:-} -C target-feature=+crt-static"
    ;;
  *)
    echo "This makes the macOS and Windows packages, each on its own system. For a .deb, run: make package" >&2
    exit 1
    ;;
esac

# sidecar.json names the usual target folder. It is not part of tauri.conf.json, where every build would need the file.
unset CARGO_TARGET_DIR
cargo build --locked --release --workspace

# Tauri calls a second program a sidecar, and wants the target in its name. It is installed as `waybill`,
# beside `waybill-desktop`. Naming the app's own program `Waybill` would make the two one file.
rm -rf target/sidecar target/release/bundle
mkdir -p target/sidecar target/package
cp "target/release/waybill$suffix" "target/sidecar/waybill-$host$suffix"
npx --yes $TAURI_CLI bundle --bundles $format --config packaging/sidecar.json
cp target/release/bundle/$format/Waybill_* target/package/
