"""Makes the pictures here, and in expected.json what Pillow makes of them at 8 x 8."""

import json
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

HERE = Path(__file__).parent


def drawing(width, height):
    y, x = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    planes = [x, y * y, (x < 0.3) & (y < 0.6), 1 - x * y]
    return Image.fromarray((np.dstack(planes) * 255).astype(np.uint8))


def expected(path):
    upright = ImageOps.exif_transpose(Image.open(path)).convert("RGBA")
    on_white = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
    return on_white.convert("RGB").resize((8, 8), Image.Resampling.BILINEAR).tobytes().hex()


clear = drawing(27, 18)
plain = clear.convert("RGB")
exif = Image.Exif()
exif[0x112] = 6
plain.save(HERE / "plain.jpg", optimize=True)
plain.save(HERE / "progressive.JPG", progressive=True, subsampling=0)
plain.convert("L").save(HERE / "grey.jpeg", optimize=True)
inks = Image.merge("CMYK", [*plain.split(), plain.convert("L")])
inks.save(HERE / "inks.jpg", optimize=True)
plain.save(HERE / "turned.jpg", optimize=True, exif=exif)
drawing(139, 131).convert("RGB").save(HERE / "large.jpg", optimize=True, quality=50)
clear.save(HERE / "clear.png")
clear.convert("LA").save(HERE / "grey-clear.png", exif=exif)
plain.quantize(16).save(HERE / "palette.png", transparency=3, bits=4)
drawing(3, 5).convert("RGB").save(HERE / "small.png")

files = sorted(path for path in HERE.iterdir() if path.suffix not in (".py", ".json"))
found = {path.stem: expected(path) for path in files}
(HERE / "expected.json").write_text(json.dumps(found, indent=0) + "\n")
