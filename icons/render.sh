#!/bin/sh
# Renders the SVG sources into the files that the app and its bundles use.
# Needs rsvg-convert and Python's Pillow (Debian: librsvg2-bin, python3-pil).
set -eu
cd "$(dirname "$0")"

for size in 32 128 256 512; do
  rsvg-convert --width "$size" waybill.svg --output "${size}x${size}.png"
done
for source in tray/*.svg; do
  rsvg-convert --width 64 "$source" --output "${source%.svg}.png"
done

python3 - <<'PYTHON'
from pathlib import Path
from PIL import Image, ImageChops

icon = Image.open("512x512.png")
icon.save("waybill.ico", sizes=[(size, size) for size in (16, 24, 32, 48, 64, 256)])
icon.save("waybill.icns")

# macOS draws only a template's alpha channel, so the white mark becomes a hole.
for source in Path("tray").glob("*.svg"):
    red, green, blue, alpha = Image.open(source.with_suffix(".png")).split()
    white = ImageChops.darker(red, ImageChops.darker(green, blue)).point(lambda level: max(0, 2 * level - 255))
    template = Image.new("RGBA", alpha.size)
    template.putalpha(ImageChops.subtract(alpha, white))
    template.save(source.with_name(f"{source.stem}-template.png"))
PYTHON
