"""What the tests of the page share."""

MARKUP = "<img src=x onerror=alert(1)>"


def assert_sound(tab, server, *others):
    """No script failed, nothing came from elsewhere, and every control has a name."""
    assert tab.heard("Runtime.exceptionThrown") == []
    assert {each["entry"]["source"] for each in tab.heard("Log.entryAdded")}.isdisjoint(
        {"security"}
    )
    for sent in tab.heard("Network.requestWillBeSent"):
        assert sent["request"]["url"].startswith((server.address, "data:", *others))
    nodes = tab.send("Accessibility.getFullAXTree")["nodes"]
    roles = {"button", "textbox", "searchbox", "region", "combobox", "spinbutton"}
    controls = [node for node in nodes if node.get("role", {}).get("value") in roles]
    assert controls and all(node["name"]["value"] for node in controls)


def photograph(tab, folder, name):
    for device, width, height in [("phone", 360, 740), ("desktop", 1200, 860)]:
        for dark in (True, False):
            tab.resize(width, height, phone=device == "phone", dark=dark)
            assert tab.evaluate("document.documentElement.scrollWidth") <= width
            tab.photograph(folder / f"{name}-{device}{'-dark' * dark}.png")


def fill_in(tab, *words):
    for at, word in enumerate(words):
        tab.press(*["Tab"] * (at > 0))
        tab.write(word)
