#!/bin/sh
# Builds both programs for Windows with MinGW, and runs tests/portable.js in Windows' Node under Wine.
# Arguments go to tests/portable.js.
set -eu
cd "$(dirname "$0")/.."

TARGET=x86_64-pc-windows-gnu
tools=${WAYBILL_TEST_TOOLS:-$HOME/.cache/waybill-test}/windows
out=${CARGO_TARGET_DIR:-target}/windows

# from_conda FOLDER PACKAGE ARGUMENTS: installs in FOLDER, unless it holds PACKAGE (a name, or NAME-VERSION).
from_conda() {
  folder=$tools/$1
  if ls "$folder/conda-meta/$2"[-.]*.json >/dev/null 2>&1; then return; fi
  shift 2
  if ! command -v micromamba >/dev/null; then
    echo "Install micromamba, which fetches this from conda-forge: $*" >&2
    exit 1
  fi
  rm -rf "$folder"
  micromamba create --quiet --yes --no-deps --channel conda-forge --prefix "$folder" "$@"
}

build() {
  set -- build --locked --workspace --target $TARGET --target-dir "$out"
  if [ -d "$(rustc --print target-libdir --target $TARGET)" ]; then
    "${CARGO:-cargo}" "$@"
    return
  fi
  echo "Building Rust's standard library too. To save that time, run: rustup target add $TARGET"
  version=$(rustc --version | cut -d ' ' -f 2)
  from_conda rust-src "rust-src-$version" "rust-src=$version"
  # The second variable is cargo's only way to take the library's source from outside the toolchain.
  RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$tools/rust-src/lib/rustlib/src/rust/library \
    "${CARGO:-cargo}" "$@" -Zbuild-std=std,panic_unwind
}

from_conda node nodejs-20 --platform win-64 nodejs=20
from_conda sqlite sqlite --platform win-64 sqlite libsqlite
build
bin=$(realpath "$out/$TARGET/debug")
x86_64-w64-mingw32-gcc -o "$bin/test-console.exe" tests/support/windows/console.c
x86_64-w64-mingw32-gcc -shared -o "$bin/bcryptprimitives.dll" tests/support/windows/bcryptprimitives.c

# Drive Z: is the root folder. The overrides keep Wine from offering to download Mono and Gecko.
export WINEPREFIX="$tools/wine" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree=;mshtml=' LC_ALL=C.UTF-8
export WINEPATH="Z:$tools/node;Z:$tools/sqlite/Library/bin" WAYBILL_BIN_DIR="Z:$bin"
unset DISPLAY WAYLAND_DISPLAY
wine winecfg -v win10

# Node cannot write to a Unix pipe or terminal under Wine 8, so its output goes through a file.
: >"$out/tests.log"
NODE_OPTIONS="--require \"Z:$PWD/tests/support/windows/wine.cjs\"" wine node tests/portable.js "$@" </dev/null >>"$out/tests.log" 2>&1 &
tests=$!
trap 'wineserver --kill' INT TERM
tail --lines=+1 --follow --pid=$tests "$out/tests.log"
wait $tests
