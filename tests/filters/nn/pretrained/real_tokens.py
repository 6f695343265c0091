"""Compares WordPiece with Transformers, on FASCODE's text, seeded odd text and every code point.

usage: real_tokens.py UNIT_TESTS [FOLDER...]    Each vocab.txt is tried, cased and not.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from transformers import BertTokenizer

BLOCKS = [(0, 0x80), (0x80, 0x600), (0x900, 0xE80), (0x1100, 0x1200), (0x1E00, 0x3200)]
BLOCKS += [(0x4E00, 0x5200), (0xAC00, 0xD7B0), (0xF8F0, 0x10000), (0x1F300, 0x1FB00)]


def real_texts():
    folder = Path(os.environ.get("SLUICE_DATA", "data"), "fascode")
    if not folder.is_dir():
        print(f"skipped FASCODE's text: there is no {folder}")
        return []
    files = [folder / "mdata.txt", folder / "ac_eval_t1.dev"]
    return [line for file in files for line in file.read_text(encoding="cp949").split("\n")]


def english_texts():
    return [page.read_text(encoding="utf-8") for page in sorted(Path("docs").glob("*.md"))]


def odd_texts(words):
    draws = random.Random(0)

    def piece():
        first, end = draws.choice(BLOCKS)
        letters = "".join(chr(draws.randrange(first, end)) for _ in range(draws.randint(1, 4)))
        word = draws.choice(words)
        return draws.choice([letters, letters, word, word.upper(), " ", " ", "[SEP]", "a" * 50])

    return ["".join(piece() for _ in range(draws.randrange(12))) for _ in range(10_000)]


def every_code_point():
    """But for the planes that hold nothing, or only private use."""
    codes = [*range(0xD800), *range(0xE000, 0x32400), *range(0xE0000, 0xE0200), 0x10FFFF]
    words = [f"a{chr(code)}a" for code in codes]
    return [" ".join(words[at : at + 16]) for at in range(0, len(words), 16)]


def case(vocabulary, lower, texts):
    files = {"vocab.txt": vocabulary, "tokenizer_config.json": json.dumps({"do_lower_case": lower})}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        tokenizer = BertTokenizer.from_pretrained(folder)
    return {"files": files, "ids": tokenizer(texts, add_special_tokens=False)["input_ids"]}


def compare(unit_tests, path):
    vocabulary = path.read_text(encoding="utf-8")
    texts = [*real_texts(), *english_texts(), *odd_texts(vocabulary.split()), *every_code_point()]
    cases = [case(vocabulary, lower, texts) for lower in (False, True)]
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump({"texts": texts, "cases": cases}, file)
        file.flush()
        command = [unit_tests, "--filter", "wordpiece/ids_equal_those_of_transformers"]
        subprocess.run(command, env={**os.environ, "SLUICE_TOKEN_CASES": file.name}, check=True)
    tokens = sum(len(ids) for each in cases for ids in each["ids"])
    print(f"{path.parent.name}: {tokens:,} ids of {len(texts):,} texts are equal, cased and not")


paths = [path for folder in sys.argv[2:] if (path := Path(folder, "vocab.txt")).exists()]
if not paths:
    print("skipped WordPiece: no folder has a vocab.txt")
for path in paths:
    compare(sys.argv[1], path)
