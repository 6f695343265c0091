import pytest
from devtools import Tab
from serving import Server


@pytest.fixture
def serve(sluice):
    """`serve(model, *flags)` starts a server, which must still stop cleanly when the test ends."""
    started = []

    def start(model, *flags, words=None):
        words = words or ["serve", model, "--port", 0, "--state", "state", *flags]
        started.append(Server(sluice, words, sluice.folder / f"server-{len(started)}.log"))
        return started[-1].wait_until_up()

    yield start
    for server in started:
        if server.process.poll() is None:
            server.process.terminate()
    for server in started:
        server.finish()


@pytest.fixture
def tab(sluice):
    opened = Tab(sluice.folder / "browser")
    yield opened
    opened.close()
