"""The page's map, in Chromium. Each test leaves screenshots in its folder."""

import http.server
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from browsing import MARKUP, assert_sound, fill_in, photograph
from serving import SAVED, table

needs_leaflet = pytest.mark.skipif(
    not Path("/usr/share/javascript/leaflet").is_dir(), reason="install libjs-leaflet"
)
TILE = b'<svg xmlns="http://www.w3.org/2000/svg"><rect width="255" height="255" fill="#cde"/></svg>'
# On both sides of the date line, from the most visited to the least.
PLACES = [
    ("west", MARKUP, -16.8, 179.99),
    ("east", "성산 일출봉", -16.8, -179.98),
    ("twin", "Long" * 40, -16.8, -179.98),
    ("far", "שלום 1", -16.5, 179.7),
    ("lost", "Nowhere", "", ""),
    ("been", "<b>Home</b>", -16.7, 179.9),
]


@pytest.fixture
def islands(sluice):
    log = "".join(f"u{who},{it[0]}\n" for at, it in enumerate(PLACES) for who in range(6 - at))
    places = "".join(",".join(map(str, each)) + f",{MARKUP}\n" for each in PLACES)
    sluice.write("log.csv", f"user,item\nme,been\n{log}")
    sluice.write("places.csv", f"item,name,latitude,longitude,kind\n{places}")
    sluice.run(
        {
            "log": {"filter": "ingest.table", "path": "log.csv"},
            "places": {"filter": "ingest.table", "path": "places.csv", "as": "items"},
            "fit": {"filter": "train.popular", "from": "log"},
            "save": {"filter": "write.model", "from": {"model": "fit", "items": "places"}},
        }
    )
    return sluice.out / "model.sluice"


@pytest.fixture
def tiles():
    """A tile server of the test's own, which keeps the paths that it was asked for."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "image/svg+xml")
            self.end_headers()
            self.wfile.write(TILE)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        threading.Thread(target=site.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{site.server_port}", asked
        site.shutdown()


def look_at(tab, server, user):
    tab.resize(1300, 900)
    tab.open(server.address)
    for field, text in [("key", server.key), ("user", user)]:
        tab.await_focus(field)
        tab.write(text)
        tab.press("Enter")
    tab.until(lambda: tab.texts("#recommended .title"))
    assert tab.texts("#trouble") == [""]


def enter(tab, name, text):
    tab.evaluate(f"document.querySelector({name!r}).focus(); document.activeElement.select()")
    tab.write(text)
    tab.press("Tab")


@needs_leaflet
def test_the_map_is_linked_with_the_list_and_names_stay_text(sluice, serve, tab, islands):
    server = serve(islands)
    look_at(tab, server, "me")
    assert tab.texts(".pin") == ["1", "2", "3", "4", "✓"]
    assert tab.texts("#recommended .tag") == ["no position"]
    spots = {
        item: tab.middle(f".pin[data-item={item}]") for item in ("west", "east", "twin", "far")
    }
    assert spots["far"][0] < spots["west"][0] < spots["east"][0] < spots["west"][0] + 100
    assert spots["twin"] != spots["east"]
    assert MARKUP in tab.texts(".name")

    tab.point_at(*spots["east"])
    tab.until(lambda: tab.texts("li.lit .title") == ["성산 일출봉"])
    tab.point_at(*tab.middle("#recommended li"))
    tab.until(lambda: tab.texts(".pin.lit") == ["1"])
    tab.click(*spots["west"])
    tab.until(lambda: tab.texts(".leaflet-popup :is(.title, p)") == [MARKUP, MARKUP])
    assert tab.evaluate("document.querySelectorAll('img, b').length") == 0
    tab.click(*tab.middle(".leaflet-popup button + button"))
    tab.until(lambda: tab.texts(".distance") == ["0 m", "3.2 km", "3.2 km"])
    assert tab.texts(".pin.advised") == ["1", "2", "3"]
    photograph(tab, sluice.folder, "islands")

    tab.resize(1300, 900)
    tab.click(*tab.middle("#fit"))
    x, y = tab.middle(".pin[data-item=east]")
    tab.click(x - 20, y + 90)
    tab.until(lambda: tab.texts(".distance")[:1] != ["0 m"])
    latitude, longitude = map(float, tab.evaluate("point.value").split(","))
    assert -16.9 < latitude < -16.8
    assert -180 < longitude < -179.8

    enter(tab, "#point", "89.99, 0")
    tab.until(lambda: "nothing within 10 km" in tab.texts("#advice-note")[0])
    enter(tab, "#point", "179.9, -16")
    tab.until(lambda: "latitude and longitude" in tab.texts("#trouble")[0])
    assert_sound(tab, server)

    tab.click(*tab.middle("#leave"))
    tab.await_focus("key")
    assert tab.evaluate("[point.value, document.querySelectorAll('.pin').length]") == ["", 0]


@needs_leaflet
def test_the_map_closes_in_when_the_pins_gather(sluice, serve, tab):
    town = [(f"near{at}", 37.5 + at / 100, 127 + at % 3 / 50) for at in range(10)]
    places = [*town, ("remote", 35, 129)]
    visits = [("u", "remote"), *((who, item) for who in "uvw" for item, _, _ in town)]
    stages = {
        "log": table(sluice, "log", "user,item", visits),
        "places": table(sluice, "places", "item,latitude,longitude", places, "items"),
        "fit": {"filter": "train.popular", "from": "log"},
        "save": {"filter": "write.model", "from": {"model": "fit", "items": "places"}},
    }
    sluice.run(stages)
    server = serve(sluice.out / "model.sluice")
    assert server.post("/v1/users/me/events", {"events": [{"item": "remote"}]}).status < 300
    look_at(tab, server, "me")
    tab.until(lambda: tab.texts(".pin.visited"))
    tab.evaluate("document.querySelector('#history button:not(.title)').click()")
    tab.until(lambda: not tab.texts(".pin.visited"))
    south, north = (tab.middle(f".pin[data-item=near{at}]")[1] for at in (0, 9))
    assert south - north > 400


@needs_leaflet
def test_tiles_come_from_the_given_address_and_no_other(sluice, serve, tab, islands, tiles):
    site, asked = tiles
    credit = f"{MARKUP} https://maps.test/terms"
    address = site + "/base/{z}/{x}/{y}.svg"
    server = serve(islands, "--tiles", address, "--tiles-credit", credit)
    assert server.get("/").headers["Content-Security-Policy"].endswith(f"data: {site}/base/")
    look_at(tab, server, "me")
    tab.until(lambda: tab.texts(".leaflet-tile-loaded"))
    assert tab.texts("#credit") == [f"{MARKUP} maps.test/terms"]
    photograph(tab, sluice.folder, "tiles")
    assert_sound(tab, server, site + "/base/")
    image = f"Object.assign(new Image(), {{src: '{site}/other.svg'}}).decode()"
    assert tab.evaluate(f"{image}.then(() => 'shown', () => 'blocked')") == "blocked"
    assert asked
    assert all(path.startswith("/base/") for path in asked)


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("https://{s}.maps.test/{z}/{x}/{y}.png", "one host"),
        ("https://*/{z}/{x}/{y}.png", "one host"),
        ("//maps.test/{z}/{x}/{y}.png", "one host"),
        ("https://maps.test/a; script-src */{z}/{x}/{y}", "percent-encode"),
        ("https://maps.test/{z}/{x}.png", "needs {z}, {x} and {y}"),
        ("https://maps.test/{z}/{x}/{y}?key={key}", "in braces"),
        ("https://maps.test/{z}/{x}/{y}.png", "tiles_credit"),
    ],
)
def test_an_unfit_address_is_refused_before_any_training(sluice, address, cause):
    stages = {
        "fit": {"filter": "ingest.model", "path": SAVED / "ease.sluice"},
        "page": {"filter": "serve", "from": "fit", "tiles": address},
    }
    assert cause in sluice("check", sluice.pipeline(stages), status=2).stderr


def test_by_default_the_page_may_load_nothing_from_elsewhere(sluice, serve):
    server = serve(SAVED / "ease.sluice")
    assert server.get("/").headers["Content-Security-Policy"].endswith("; img-src data:")
    assert "tiles" not in server.get("/basemap.json").json
    assert "holds neither" in sluice("serve", "any", "--leaflet", ".", status=2).stderr


@needs_leaflet
def test_the_demo_from_invented_files_by_keyboard(sluice, serve, tab):
    inventor = sluice.root / "tools" / "travel_log.py"
    subprocess.check_call([sys.executable, inventor, sluice.folder / "log", "--travellers=300"])
    demo = sluice.root / "pipelines" / "demo-places.yaml"
    sets = [f"--set={each}" for each in ("port=0", "state=state", "data=log")]
    server = serve(None, words=["run", demo, *sets])
    tab.resize(1300, 900)
    tab.open(server.address)
    tab.await_focus("account-name")
    fill_in(tab, "ana", "correct horse")
    tab.press("Tab", "Tab", "Enter")
    tab.await_focus("search")
    tab.until(lambda: tab.texts(".dot"))

    assert tab.texts(".attribute") == ["gender", "age", "household"]
    genders = tab.evaluate("[...document.querySelector('#attributes select')].map(it => it.value)")
    assert genders == ["", "남", "여"]
    assert len(tab.texts("#recommended .fallback")) == 10
    enter(tab, "#attributes input", "30")
    tab.until(lambda: not tab.texts("#recommended .fallback"))
    enter(tab, "#companions", "-1")
    tab.until(lambda: tab.texts("#trouble")[0].startswith("Companions: "))
    tab.evaluate("news.replaceChildren()")
    enter(tab, "#companions", "3")
    tab.until(lambda: tab.texts("#news span"))
    expected = server.post("/v1/recommendations", {"profile": {"age": 30}, "companions": 3}).items
    assert tab.texts("#recommended .title") == expected

    tab.press(*["Tab"] * 7)
    first = tab.texts("#recommended button.title")[0]
    assert tab.focused() == f"Show {first} on the map"
    tab.press("Enter")
    assert tab.texts(".leaflet-popup .title") == [first]
    tab.press("Escape", "Tab", "Enter")
    tab.until(lambda: tab.texts(".pin.visited"))
    assert tab.texts("#history .title") == [first]
    tab.evaluate("document.querySelector('#history button').focus()")
    tab.press("Enter", "Escape")
    tab.evaluate("document.getElementById('use-centre').focus()")
    tab.press("Enter")
    tab.until(lambda: tab.texts(".distance"))
    assert "within 10 km" in tab.texts("#advice-note")[0]
    photograph(tab, sluice.folder, "trip")
    assert_sound(tab, server)
