import base64
import json
import shutil
import struct
import unicodedata
import zlib
from pathlib import Path

import numpy as np

SAMPLES = Path(__file__).with_name("pictures")
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())
PLAIN = (SAMPLES / "plain.jpg").read_bytes()
CLEAR = (SAMPLES / "clear.png").read_bytes()


def stages(**options):
    return {
        "items": {"filter": "ingest.table", "path": "items.csv", "as": "items"},
        "pictures": {"filter": "ingest.pictures", "from": "items", "side": 8, **options},
        "out": {"filter": "write.table", "from": "pictures", "path": "out.csv"},
    }


def square(data):
    return np.frombuffer(data, np.uint8).reshape(8, 8, 3).astype(int)


def read(sluice, lines, header="item,text", cache=False, folder="photos", **options):
    """Gives each item's pixels or None, and what was said."""
    rows = [line if "," in line else f"{line},a coat" for line in lines]
    sluice.write("items.csv", "\n".join([header, *rows, ""]))
    done = sluice.run(stages(folder=folder, **options), cache=cache)
    texts = {row["item"]: row["picture"] for row in sluice.rows("out.csv")}
    found = {item: square(base64.b64decode(text)) if text else None for item, text in texts.items()}
    return found, done.stderr


def distance(found, name):
    return np.abs(found - square(bytes.fromhex(EXPECTED[name]))).max()


def test_every_form_is_within_a_level_of_pillow(sluice):
    found, _ = read(sluice, EXPECTED, folder=SAMPLES)
    distances = {name: distance(found[name], name) for name in EXPECTED}
    assert distances.pop("large") <= 4  # it is decoded at half its size
    assert max(distances.values()) <= 1, distances


def test_each_orientation_is_turned_upright(sluice):
    for number in range(1, 10):
        tiff = b"II*\0" + struct.pack("<IHHHII", 8, 1, 0x112, 3, 1, number)
        segment = b"\xff\xe1" + struct.pack(">H", len(tiff) + 8) + b"Exif\0\0" + tiff
        sluice.write(f"photos/o{number}.jpg", PLAIN[:2] + segment + PLAIN[2:])
    found, _ = read(sluice, [f"o{number}" for number in range(1, 10)])
    stored = found["o1"]
    across = stored.transpose(1, 0, 2)
    wanted = [stored[:, ::-1], stored[::-1, ::-1], stored[::-1], across]
    wanted += [np.rot90(stored, -1), across[::-1, ::-1], np.rot90(stored), stored]
    for number, upright in enumerate(wanted, 2):
        assert (found[f"o{number}"] == upright).all(), number


def test_a_missing_or_broken_picture_is_reported_and_its_item_stays(sluice):
    header = b"IHDR" + struct.pack(">II", 60000, 60000) + CLEAR[24:29]
    files = {
        "cut.jpg": PLAIN[:-40],
        "short.png": CLEAR[:-60],
        "page.jpg": b"<html>",
        "vast.png": CLEAR[:12] + header + struct.pack(">I", zlib.crc32(header)) + CLEAR[33:],
        "holed.jpg": PLAIN[:-60] + PLAIN[-2:],
        "padded.jpg": PLAIN.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1) + b"more",
        "misnamed.jpg": CLEAR,
    }
    for name, content in files.items():
        sluice.write(f"photos/{name}", content)
    found, said = read(sluice, [*(Path(name).stem for name in files), "absent"])
    assert distance(found.pop("padded"), "plain") <= 1
    assert distance(found.pop("misnamed"), "clear") <= 1
    assert found == dict.fromkeys(["cut", "short", "page", "vast", "holed", "absent"])
    assert "the picture cut.jpg of item 'cut' is broken: it is cut off" in said
    assert "60000 x 60000 pixels are more than most_pixels" in said
    assert "item 'absent' has no picture" in said
    assert "left 5 rows with only their text, since the picture is broken" in said


def test_damaged_files_never_stop_the_stage(sluice):
    draws = np.random.default_rng(0)
    samples = sorted(path for path in SAMPLES.iterdir() if path.stem in EXPECTED)
    for number in range(400):
        content = np.frombuffer(samples[number % len(samples)].read_bytes(), np.uint8).copy()
        content[draws.integers(4, len(content), 2)] = draws.integers(0, 256, 2)
        sluice.write(f"photos/d{number}.jpg", content.tobytes())
    found, _ = read(sluice, [f"d{number}" for number in range(400)], most_pixels=100000)
    assert len(found) == 400
    assert 0 < sum(each is None for each in found.values()) < 400


def test_paths_lead_to_files_within_the_folder_only(sluice):
    sluice.write("photos/coats/a.JPG", PLAIN)
    sluice.write(unicodedata.normalize("NFD", "photos/코트.jpg"), PLAIN)
    outside = sluice.write("outside.jpg", PLAIN)
    inside = ["coats/a.JPG", "coats\\a.jpg", "./coats/a.JPG", "코트.jpg"]
    inside.append(sluice.folder / "photos/coats/a.JPG")
    paths = [*inside, "../outside.jpg", outside, ""]
    lines = [f"i{at},{path}" for at, path in enumerate(paths)]
    found, said = read(sluice, lines, "item,photo", column="photo")
    assert [each is not None for each in found.values()] == [True] * 5 + [False] * 3
    assert "item 'i5' has no picture: the folder has no ../outside.jpg" in said


def test_the_wrong_folder_is_refused(sluice):
    sluice.write("items.csv", "item,text\na,a coat\n")
    sluice.write("photos/b.jpg", PLAIN)
    assert "has no picture of any item" in sluice.run(stages(folder="photos"), status=2).stderr
    assert "expected a folder" in sluice.run(stages(folder="items.csv"), status=2).stderr


def test_the_files_of_the_folder_count_in_the_cache_key(sluice):
    def run():
        found, said = read(sluice, ["a", "b"], cache=True)
        return found, "pictures: done" in said

    sluice.write("photos/a.jpg", PLAIN)
    (sluice.folder / "photos/loop").symlink_to(".")
    assert run()[1]
    sluice.write("photos/.hidden/note", "of no account")
    assert not run()[1]
    shutil.copy(SAMPLES / "grey.jpeg", sluice.folder / "photos/a.jpg")
    assert distance(run()[0]["a"], "grey") <= 1
    (sluice.folder / "photos/a.jpg").rename(sluice.folder / "photos/b.jpg")
    assert run()[0]["a"] is None
