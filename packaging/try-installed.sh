#!/bin/sh
# Checks that a folder holds both programs, and that the command line delivers a message.
set -eu
folder=${1:?usage: $0 FOLDER}

WAYBILL_HOME=$(mktemp -d)
export WAYBILL_HOME
trap 'rm -rf "$WAYBILL_HOME"' EXIT

# Where names ignore case, one program could have replaced the other.
"$folder/waybill-desktop" --version | grep '^waybill-desktop [0-9]'
"$folder/waybill" --version | grep '^waybill [0-9]'
"$folder/waybill" send --to log Hello
