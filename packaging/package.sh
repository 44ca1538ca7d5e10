#!/bin/sh
# Builds target/package/waybill_VERSION_ARCH.deb.
# WAYBILL_PROFILE=debug packages a debug build. WAYBILL_BIN_DIR packages programs that are already built.
set -eu
umask 022
cd "$(dirname "$0")/.."

if ! command -v dpkg-shlibdeps >/dev/null; then
  echo "Making a .deb needs Debian's dpkg-dev. On macOS and Windows, run packaging/bundle.sh." >&2
  exit 1
fi

target=${CARGO_TARGET_DIR:-target}
profile=${WAYBILL_PROFILE:-release}
programs=${WAYBILL_BIN_DIR:-$target/$profile}
if [ -z "${WAYBILL_BIN_DIR:-}" ]; then
  case $profile in
    debug) cargo build --locked ;;
    *) cargo build --locked --profile "$profile" ;;
  esac
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/waybill

# Writes standard input to a path below /usr.
put() {
  mkdir -p "$(dirname "$root/usr/$1")"
  cat >"$root/usr/$1"
}

# The same for what `waybill ARGS…` prints. A pipe would hide its failure.
generate() {
  path=$1
  shift
  "$programs/waybill" "$@" >"$work/generated"
  put "$path" <"$work/generated"
}

install -D --strip --target-directory "$root/usr/bin" "$programs/waybill" "$programs/waybill-desktop"
put share/applications/waybill.desktop <packaging/waybill.desktop
put lib/systemd/user/waybill.service <packaging/waybill.service
put share/icons/hicolor/scalable/apps/waybill.svg <icons/waybill.svg
for size in 32x32 128x128 256x256 512x512; do
  put "share/icons/hicolor/$size/apps/waybill.png" <"icons/$size.png"
done
generate share/bash-completion/completions/waybill completions bash
generate share/zsh/vendor-completions/_waybill completions zsh
generate share/fish/vendor_completions.d/waybill.fish completions fish
generate share/man/man1/waybill.1 man
gzip -9n "$root/usr/share/man/man1/waybill.1"
cat LICENSE-MIT LICENSE-APACHE | put share/doc/waybill/copyright
for page in docs/*.md docs/recipes/*.md; do
  put "share/doc/waybill/${page#docs/}" <"$page"
done

# dpkg-shlibdeps insists on a source package around it.
mkdir "$root/DEBIAN"
printf 'Source: waybill\n\nPackage: waybill\nArchitecture: any\n' >"$work/debian/control"
libraries=$(cd "$work" && dpkg-shlibdeps -O "$root"/usr/bin/*)

version=$("$programs/waybill" --version)
cat >"$root/DEBIAN/control" <<CONTROL
Package: waybill
Version: ${version##* }
Architecture: $(dpkg --print-architecture)
Maintainer: The Waybill project <waybill@example.invalid>
Section: utils
Priority: optional
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${libraries#*=}, ca-certificates
Recommends: xdg-utils
Description: mail, feed and message automations that account for every item
 Waybill runs in the tray, or as a service, and takes items from mailboxes,
 feeds, folders and chats to webhooks, chats, mail and commands. Every item
 ends in a state that you can see.
CONTROL

mkdir -p "$target/package"
# The two programs hold the same hub, which only the largest dictionary stores once.
dpkg-deb -Zxz -z9 --root-owner-group --build "$root" "$target/package"
