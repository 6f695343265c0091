"""FastAPI and NumPy: a user's best unseen items over HTTP, from given vectors."""

import json
import secrets
import sys
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response

from bench.peers import call


class Ranker:
    def __init__(self, given: Any) -> None:
        self.users, self.items = given["user_vectors"], given["item_vectors"]
        self.codes = {name: code for code, name in enumerate(given["user_ids"].tolist())}
        self.names = given["item_ids"].tolist()
        self.seen, self.starts = given["item"], given["starts"]

    def top(self, user: int, k: int) -> list[dict[str, object]]:
        scores = self.items @ self.users[user]
        scores[self.seen[self.starts[user] : self.starts[user + 1]]] = -np.inf
        best = np.argpartition(scores, -k)[-k:]
        best = best[np.argsort(-scores[best])]
        pairs = zip(best.tolist(), scores[best].tolist(), strict=True)
        return [{"item": self.names[item], "score": score} for item, score in pairs]


def application() -> FastAPI:
    """Each worker calls this, and has the first process's arguments."""
    arguments = json.loads(sys.argv[1])
    ranker = Ranker(np.load(arguments["arrays"]))
    expected = f"Bearer {Path(arguments['key']).read_text().strip()}"
    app = FastAPI()

    # A coroutine that makes its own Response takes no trip through a pool or an encoder.
    async def recommend(request: Request, user: str, k: int = 10) -> Response:
        if not secrets.compare_digest(request.headers.get("authorization", ""), expected):
            raise HTTPException(401)
        if user not in ranker.codes:
            raise HTTPException(404)
        body = orjson.dumps({"items": ranker.top(ranker.codes[user], k)})
        return Response(body, media_type="application/json")

    app.add_api_route("/v1/users/{user}/recommendations", recommend)
    return app


def main(workers: int, **_: str) -> None:
    uvicorn.run(
        "bench.peers.server:application",
        factory=True,
        host="127.0.0.1",
        port=0,
        workers=workers,
        loop="uvloop",
        http="httptools",
        access_log=False,
        proxy_headers=False,
    )


if __name__ == "__main__":
    call(main)
