"""Loads a report in headless Chromium, and gives the page that its script built."""

import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

import pytest

FLAGS = [
    "--headless",
    "--no-sandbox",  # needed as root, and the pages are the tests' own
    "--disable-gpu",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--enable-logging=stderr",
    "--dump-dom",
]


class Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.builder = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.builder.start(tag, dict(attrs))
        if tag == "meta":
            self.builder.end(tag)

    def handle_endtag(self, tag):
        self.builder.end(tag)

    def handle_data(self, data):
        self.builder.data(data)


def load(path):
    """The root element. Fails on any script error, and on any attempt to load something."""
    program = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if not program:
        pytest.skip("install chromium to test the report's pages")
    command = [program, *FLAGS, f"--user-data-dir={path.parent / '.browser'}", path.as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    assert [line for line in done.stderr.splitlines() if ":CONSOLE" in line] == []
    parser = Parser()
    parser.feed(done.stdout)
    return parser.builder.close()


def text(element):
    return "".join(element.itertext())


def having(element, kind):
    """The elements within `element` that have this class."""
    return [each for each in element.iter() if kind in each.get("class", "").split()]


def sections(page):
    return {text(each.find("h2")): each for each in page.iter("section")}


def table(element):
    """The first table within `element`, as a list of dictionaries."""
    head, *rows = ([text(cell) for cell in row] for row in element.find(".//table").iter("tr"))
    return [dict(zip(head, row, strict=True)) for row in rows]
