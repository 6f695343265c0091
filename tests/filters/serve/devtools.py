"""Drives one tab of headless Chromium with real keys and clicks, over a pipe."""

import base64
import json
import os
import select
import shutil
import subprocess
import time

import pytest

FLAGS = [
    "--headless",
    "--no-sandbox",  # needed as root, and the pages are the tests' own
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--remote-debugging-pipe",
]
KEYS = {"Tab": (9, ""), "Enter": (13, "\r"), "Escape": (27, ""), "ArrowRight": (39, "")}
# The map pans by itself, to make room for a card.
BOX_AT_REST = """async (selector) => {
  do await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
  while (document.querySelector(".leaflet-pan-anim"));
  return document.querySelector(selector).getBoundingClientRect().toJSON();
}"""


class Tab:
    def __init__(self, folder):
        program = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
        if not program:
            pytest.skip("install chromium to test the page")
        # Chromium reads commands on descriptor 3, and answers on 4.
        shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        self.process = subprocess.Popen(
            [*shell, program, *FLAGS, f"--user-data-dir={folder}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.unread, self.sent, self.events, self.session = b"", 0, [], {}
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        """Chromium may end before it has answered."""
        self.process.communicate(b'{"id": 0, "method": "Browser.close"}\0', timeout=60)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], 120)[0], "Chromium is silent"
            piece = os.read(self.process.stdout.fileno(), 1 << 20)
            assert piece, "Chromium has ended"
            self.unread += piece
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def send(self, method, **params):
        self.sent += 1
        command = {"id": self.sent, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        while (message := self.receive()).get("id") != self.sent:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def heard(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def evaluate(self, script):
        done = self.send(
            "Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in done, done
        return done["result"].get("value")

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.evaluate("document.body.innerText")
            time.sleep(0.02)

    def open(self, url):
        before = len(self.heard("Page.loadEventFired"))
        self.send("Page.navigate", url=url)
        self.until(lambda: self.evaluate("1") and len(self.heard("Page.loadEventFired")) > before)

    def texts(self, selector):
        """Of the matching elements that are shown."""
        found = f"[...document.querySelectorAll({selector!r})]"
        return self.evaluate(f"{found}.filter(e => e.checkVisibility()).map(e => e.textContent)")

    def await_focus(self, name):
        self.until(lambda: self.focused() == name)

    def focused(self):
        return self.evaluate("document.activeElement.ariaLabel || document.activeElement.id")

    def press(self, *keys):
        for key in keys:
            code, text = KEYS[key]
            for kind, typed in (("keyDown", text), ("keyUp", "")):
                details = {"key": key, "windowsVirtualKeyCode": code, "text": typed}
                self.send("Input.dispatchKeyEvent", type=kind, **details)

    def middle(self, selector):
        box = self.evaluate(f"({BOX_AT_REST})({selector!r})")
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def point_at(self, x, y):
        self.send("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    def click(self, x, y):
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def write(self, text):
        self.send("Input.insertText", text=text)

    def resize(self, width, height, *, phone=False, dark=False):
        size = {"width": width, "height": height, "deviceScaleFactor": 1}
        self.send("Emulation.setDeviceMetricsOverride", mobile=phone, **size)
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.send("Emulation.setEmulatedMedia", features=[scheme])

    def photograph(self, path):
        picture = self.send("Page.captureScreenshot", captureBeyondViewport=True)
        path.write_bytes(base64.b64decode(picture["data"]))
