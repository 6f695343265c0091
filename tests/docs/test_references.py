"""The manual's links lead somewhere, and so do the paths and make targets that it names."""

import re

import pytest
from manual import PAGES, ROOT, prose

TO_BE_WRITTEN = {"filters/clean/liked.c", "filters/models/together.c"}  # by extending.md's reader
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@each_page
def test_links(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_paths_and_targets(page):
    text = page.read_text()
    for path in re.findall(r"`((?:pipes|filters|tools|tests|schemas|pipelines)/[\w/.-]*)`", text):
        assert (ROOT / path).exists() or path in TO_BE_WRITTEN, path
    makefiles = "".join(each.read_text() for each in [ROOT / "Makefile", *ROOT.glob("**/*.mk")])
    for target in re.findall(r"(?:^|`)(?:sudo )?make ([a-z-]+)", text, re.MULTILINE):
        assert re.search(rf"^{target}:", makefiles, re.MULTILINE), target


def test_the_readme_leads_to_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in prose(PAGES[0])] == []
