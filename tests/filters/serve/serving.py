"""A server of the test's own, on a free loopback port, and a client for it."""

import http.client
import json
import re
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlencode

from waiting import wait_until

SAVED = Path(__file__).parent.parent / "models" / "saved"
# Those that rank a whole catalogue; test_rank_sets.py has the two that need candidates.
KINDS = sorted({path.stem for path in SAVED.glob("*.sluice")} - {"cross_encoder", "word_match"})
OWN_KEY = object()


def escaped(text):
    return quote(text, safe="")


def around(point, radius=None):
    fields = {"latitude": point[0], "longitude": point[1]}
    return fields if radius is None else fields | {"radius_km": radius}


def table(sluice, name, header, rows, role="interactions"):
    """A stage that reads these rows."""
    text = "".join(",".join(map(str, row)) + "\n" for row in rows)
    path = sluice.write(name, f"{header}\n{text}")
    return {"filter": "ingest.table", "path": path, "as": role, "keep": "all"}


def listed(entries):
    """Of an answer's items, or of predict.top's rows."""
    return [(it["item"], float(it["score"]), int(it["fallback"])) for it in entries]


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def items(self):
        assert self.status == 200, self.body
        return [entry["item"] for entry in self.json["items"]]

    def refused(self, status):
        """The message of an error, after checking its form."""
        assert self.status == status, self.body
        assert self.headers["Content-Type"] == "application/json"
        assert self.json["error"]["status"] == status
        return self.json["error"]["message"]


class Server:
    def __init__(self, sluice, words, log):
        self.state = sluice.folder / "state"
        self.log_path = log
        with log.open("wb") as file:
            self.process = subprocess.Popen(
                [sluice.binary, *map(str, words)], cwd=sluice.folder, stdout=file, stderr=file
            )

    @property
    def log(self):
        return self.log_path.read_text()

    @property
    def key(self):
        return (self.state / "api-key").read_text().strip()

    def wait_until_up(self):
        def address():
            assert self.process.poll() is None, self.log
            return re.search(r"^serving .* at (http://\S+:(\d+))\n", self.log, re.MULTILINE)

        found = wait_until(address, 120)
        self.address, self.port = found[1], int(found[2])
        return self

    def finish(self):
        """Waits for the end. A test may have killed it, but it must not have crashed."""
        try:
            assert self.process.wait(30) in (0, -9), self.log
        finally:
            self.process.kill()

    def stop(self):
        self.process.terminate()
        self.finish()

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)

    def socket(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=300)

    def call(self, method, path, body=None, key=OWN_KEY, headers=None, over=None, **query):
        """`body` is bytes, or becomes JSON. `key=None` sends none. `over` is a kept connection."""
        key = self.key if key is OWN_KEY else key
        sent = {} if key is None else {"Authorization": f"Bearer {key}"}
        if body is not None:
            sent["Content-Type"] = "application/json"
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
        path += "?" + urlencode(query, doseq=True) if query else ""
        connection = over or self.connect()
        try:
            connection.request(method, path, body, sent | (headers or {}))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            if not over:
                connection.close()

    def get(self, path, **rest):
        return self.call("GET", path, **rest)

    def post(self, path, body=None, **rest):
        return self.call("POST", path, body, **rest)

    def delete(self, path, **rest):
        return self.call("DELETE", path, **rest)

    def top(self, user, **rest):
        return self.get(f"/v1/users/{escaped(user)}/recommendations", **rest)

    def metric(self, name):
        lines = self.get("/metrics").body.decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))
