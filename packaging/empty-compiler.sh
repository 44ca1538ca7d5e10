#!/bin/sh
# Stands in for a C compiler, archiver or resource compiler: leaves an empty file for each output.
previous=
for argument; do
  case $previous in
    -o | /fo | cq | cqD | crs) : >"$argument" ;;
  esac
  case $argument in
    -Fo?*) : >"${argument#-Fo}" ;;
    -out:?*) : >"${argument#-out:}" ;;
    # Tauri's build script only runs a resource compiler whose name it knows.
    -V) echo "GNU windres (stand-in)" ;;
  esac
  previous=$argument
done
