#!/bin/sh
# Type-checks the whole workspace for macOS and Windows, from Linux. Nothing is linked or run.
set -eu
cd "$(dirname "$0")/.."

targets=${*:-aarch64-apple-darwin x86_64-pc-windows-msvc}
for target in $targets; do
  if [ ! -d "$(rustc --print target-libdir --target "$target")" ]; then
    echo "Rust's standard library for $target is missing. Run: rustup target add $target" >&2
    exit 1
  fi
done

# Build scripts compile C for the target, which would need its SDK. A check never reads the results.
stub=$PWD/packaging/empty-compiler.sh
for target in $targets; do
  TARGET_CC=$stub TARGET_CXX=$stub TARGET_AR=$stub RC=$stub \
    cargo check --locked --workspace --target "$target" --target-dir "${CARGO_TARGET_DIR:-target}/platforms"
done
