"""The pages of the manual, and the blocks of code that they show."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page, language):
    return [code for said, code in FENCED.findall(page.read_text()) if said == language]


def prose(page):
    return FENCED.sub("", page.read_text())


def commands(page):
    """Those of all its shell blocks, in order, each with the lines that continue it."""
    script = "".join(blocks(page, "sh"))
    found = re.findall(r"^(?:.*[\\|]\n)*.+", script, re.MULTILINE)
    return [each for each in found if not each.startswith("#")]


def files(page):
    """The YAML blocks that open with their file's name, by that name."""
    named = [re.match(r"# (\S+\.yaml)\n.*", code, re.DOTALL) for code in blocks(page, "yaml")]
    return {found[1]: found[0] for found in named if found}
