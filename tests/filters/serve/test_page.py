"""The page, in Chromium. Each test leaves screenshots in its folder."""

import functools
import http.server
import threading

import pytest
from browsing import MARKUP, assert_sound, fill_in, photograph
from serving import SAVED


def test_the_demo_by_keyboard(sluice, serve, tab):
    demo = sluice.root / "pipelines" / "demo.yaml"
    server = serve(None, words=["run", demo, "--set", "port=0", "--set", "state=state"])
    tab.open(server.address)
    tab.await_focus("account-name")
    assert "generated" in tab.texts("#notice")[0]
    photograph(tab, sluice.folder, "door")
    fill_in(tab, "ana", "correct horse")
    tab.press("Enter")
    tab.until(lambda: tab.texts("#trouble") == ["the name or the password is wrong"])
    tab.press("Tab", "Tab", "Enter")
    tab.await_focus("search")
    popular = tab.texts("#recommended .title")
    assert len(tab.texts("#recommended .fallback")) == len(popular) == 10

    tab.write("golden")
    tab.until(lambda: tab.texts("#found .title"))
    chosen = tab.texts("#found .title")[0]
    tab.press("Tab", "Enter")
    tab.await_focus(f"Remove {chosen}")
    assert tab.texts("#history .title") == [chosen]
    assert tab.texts("#recommended .fallback") == []
    assert tab.texts("#recommended p")[0] == f"Because of {chosen}"
    assert tab.texts("#news")[0].startswith(f"Added {chosen}.")
    tab.press("Tab", "Enter")
    tab.until(lambda: len(tab.texts("#history .title")) == 2)
    photograph(tab, sluice.folder, "desk")
    assert_sound(tab, server)

    tab.open(server.address)
    tab.until(lambda: len(tab.texts("#history .title")) == 2)
    tab.evaluate("document.querySelector('#history button').focus()")
    tab.press("Enter")
    tab.await_focus(f"Remove {chosen}")
    tab.press("Enter")
    tab.await_focus("past-title")
    assert tab.texts("#recommended .title") == popular

    token = tab.evaluate("sessionStorage.token")
    tab.evaluate("document.getElementById('leave').focus()")
    tab.press("Enter")
    tab.await_focus("account-name")
    server.get("/v1/session", key=token).refused(401)


def test_the_key_shows_any_user_and_text_stays_text(sluice, serve, tab):
    log = sluice.write("log.csv", "user,item,rating\n..,a,5\nv,a,5\nv,b,4\nw,c,5\n")
    names = sluice.write("names.csv", f"item,name\na,{MARKUP}\nb,{'Long' * 40}\nc,שלום 1\n")
    sluice.run(
        {
            "log": {"filter": "ingest.table", "path": log},
            "names": {"filter": "ingest.table", "path": names, "as": "items"},
            "fit": {"filter": "train.item_knn", "from": "log", "feedback": "rating"},
            "save": {"filter": "write.model", "from": {"model": "fit", "items": "names"}},
        }
    )
    server = serve(sluice.out / "model.sluice", "--notice", MARKUP)
    server.post("/v1/users/-/events", {"events": [{"item": "<b>new</b>"}]}, user="..")
    tab.open(server.address)
    tab.await_focus("key")
    assert tab.texts("#account") == []
    for key, then in [("wrong", "key"), (server.key, "user")]:
        tab.evaluate("document.activeElement.select()")
        tab.write(key)
        tab.press("Enter")
        tab.until(lambda then=then: tab.texts("#trouble")[0] or then == "user")
        tab.await_focus(then)
    tab.write("..")
    tab.press("Enter")
    tab.until(lambda: tab.texts("#history .title") == ["<b>new</b>"])
    tab.evaluate("document.getElementById('logged').open = true")
    assert tab.texts("#logged .title") == tab.texts("#notice") == [MARKUP]
    assert tab.texts("#recommended p") == [f"Because of {MARKUP}", "Popular with everyone"]
    assert tab.evaluate("document.querySelectorAll('img, b').length + sessionStorage.length") == 0
    photograph(tab, sluice.folder, "operator")
    tab.evaluate("document.querySelector('#recommended button').focus()")
    tab.press("Enter")
    tab.until(lambda: tab.texts("#history p")[0].endswith("rating 5"))
    assert_sound(tab, server)


@pytest.fixture
def other_site(sluice):
    folder = sluice.write("other/index.html", "<!doctype html><body>").parent
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), files) as site:
        threading.Thread(target=site.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


TRIES = """async (base, events, token) => {
  const signUp = JSON.stringify({name: "other", password: "long enough"});
  const headers = {Authorization: `Bearer ${token}`, "Content-Type": "application/json"};
  const read = (path, how) => fetch(base + path, how).then((got) => got.text(), () => "");
  const seen = [
    await read("/v1/items"),
    await read(events, {credentials: "include"}),
    await read(events, {headers}),
    await read(events, {method: "DELETE", headers}),
    await read("/v1/accounts", {method: "POST", mode: "no-cors", body: signUp}),
    await read("/v1/accounts", {method: "POST", headers, body: signUp}),
  ];
  const frame = Object.assign(document.createElement("iframe"), {src: base});
  await new Promise((loaded) => document.body.append(Object.assign(frame, {onload: loaded})));
  return seen;
}"""


def test_another_origin_can_neither_read_nor_write(serve, tab, other_site):
    server = serve(SAVED / "ease.sluice", "--accounts")
    ana = server.post("/v1/accounts", {"name": "ana", "password": "correct horse"}).json
    events = f"/v1/users/{ana['user']}/events"
    server.post(events, {"events": [{"item": "kept"}]})
    tries = f"({TRIES})({server.address!r}, {events!r}, {ana['token']!r})"

    tab.open(other_site)
    assert tab.evaluate(tries) == [""] * 6
    assert len(server.get(events).json["events"]) == 1
    server.post("/v1/session", {"name": "other", "password": "long enough"}).refused(401)
    assert not [each for each in tab.heard("Network.requestWillBeSent") if "page.js" in str(each)]

    tab.open(f"http://rebound.test:{server.port}/")
    assert "does not go by that name" in tab.evaluate("document.body.innerText")

    # The same calls do work from the server's own origin.
    tab.open(server.address + "/health")
    assert "kept" in tab.evaluate(tries)[2]
    assert server.get(events).json["events"] == []
