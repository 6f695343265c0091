"""Compares ingest.pictures with Pillow on FASCODE's photos. usage: real_pictures.py SLUICE"""

import base64
import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

data = Path(os.environ.get("SLUICE_DATA", "data"), "fascode").resolve()
if not data.is_dir():
    print(f"skipped the photos: there is no {data}")
    sys.exit()

stages = {
    "items": {"filter": "ingest.items", "path": str(data / "mdata.txt"), "format": "fascode"},
    "pictures": {"filter": "ingest.pictures", "from": "items", "folder": str(data / "image")},
    "out": {"filter": "write.table", "from": "pictures", "path": "out.csv"},
}
gaps = []
with tempfile.TemporaryDirectory() as folder:
    pipeline = Path(folder, "pictures.yaml")
    pipeline.write_text(json.dumps({"stages": stages}))
    subprocess.run(
        [sys.argv[1], "run", pipeline, "--out", f"{folder}/out", "--no-cache"], check=True
    )
    with Path(folder, "out", "out.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            photo = Image.open(data / "image" / f"{row['item']}.jpg").convert("RGB")
            wanted = np.asarray(photo.resize((100, 100), Image.Resampling.BILINEAR), int).ravel()
            gap = np.abs(np.frombuffer(base64.b64decode(row["picture"]), np.uint8) - wanted)
            gaps.append((gap.mean(), gap.max()))
means, largest = np.transpose(gaps)
print(
    f"{len(gaps):,} photos differ from Pillow's by {means.mean():.2f} of 255 on average;", end=" "
)
print(f"{(largest > 1).sum()} have a value off by more than 1, and at most by {largest.max():.0f}")
assert means.max() < 1
