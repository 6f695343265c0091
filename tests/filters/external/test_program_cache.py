"""A program's result is reused only while all that it depends on is unchanged."""

import os
import py_compile
import shutil
import sys
import time

import pytest
from hosting import alone, bare, this_python  # noqa: F401
from waiting import wait_until

CLOCK_REALTIME_COARSE = 5


def source(sluice, work):
    return bare(sluice, f"import sys\nfor order in rounds(outputs=ROWS):\n    {work}")


def outcome(sluice, stages=None):
    """What the filter said, and whether that came from the cache."""
    # A file from the clock's present tick may have changed after the program's start.
    written = time.time_ns()
    wait_until(lambda: time.clock_gettime_ns(CLOCK_REALTIME_COARSE) > written, pause=0.001)
    sluice.run(stages or alone(), cache=True)
    return sluice.rows("out.csv")[0]["value"], sluice.record()["stages"]["it"]["cached"]


def reason(sluice):
    return sluice("run", "pipeline.yaml", "--dry-run").stdout.splitlines()[0]


def test_an_unchanged_rerun_does_not_start_the_program(sluice):
    program = bare(sluice, "open('starts', 'a').write('.')\nfor _ in rounds(outputs=ROWS): say(1)")
    assert outcome(sluice) == ("1", False)
    program.touch()
    sluice.write("unrelated.py", "")
    assert outcome(sluice) == ("1", True)
    assert (sluice.folder / "starts").read_text() == ".."  # to describe, and to run
    program.write_text(program.read_text().replace("say(1)", "say(2)"))
    assert outcome(sluice) == ("2", False)


def test_a_lazy_import_edited_behind_its_bytecode(sluice):
    module = sluice.write("helper.py", "VALUE = 1")
    py_compile.compile(module)
    source(sluice, "import helper; say(helper.VALUE)")
    assert [outcome(sluice), outcome(sluice)] == [("1", False), ("1", True)]
    before = module.stat()
    module.write_text("VALUE = 2")
    os.utime(module, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert f"{module} changed" in reason(sluice)
    assert outcome(sluice) == ("2", False)


def test_a_default_that_comes_from_a_module(sluice):
    bare(
        sluice,
        """
        from helper import VALUE
        for order in rounds(outputs=ROWS, options=[dict(name="k", kind="int", default=VALUE)]):
            say(order["options"]["k"])
        """,
    )
    for value in "12":
        sluice.write("helper.py", f"VALUE = {value}")
        assert outcome(sluice) == (value, False)


@pytest.mark.parametrize(
    ("work", "path"),
    [
        ("say(open('lib/helper.py').read()[-1])", "lib/helper.py"),
        ("say(1 + os.path.exists('flag'))", "flag"),
        ("say(len(os.listdir('lib')))", "lib/another"),
        ("import helper; say(helper.VALUE)", "helper.py"),
        ("import helper; say(helper.VALUE)", "lib/helper/__init__.py"),
        ("import importlib.util as u; say(2 if u.find_spec('extra') else 1)", "lib/extra.py"),
        ("import package; say(package.VALUE)", "site-packages/package.py"),
    ],
)
def test_a_file_that_is_new_or_changed(sluice, monkeypatch, work, path):
    monkeypatch.setenv("PYTHONPATH", f"{sluice.folder}/lib:{sluice.folder}/site-packages")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    sluice.write("lib/helper.py", "VALUE = 1")
    sluice.write("site-packages/package.py", "VALUE = 1")
    source(sluice, work)
    assert [outcome(sluice), outcome(sluice)] == [("1", False), ("1", True)]
    sluice.write(path, "VALUE = 2")
    assert outcome(sluice) == ("2", False)


def test_the_environment_and_the_search_path(sluice, monkeypatch):
    for name in "ab":
        sluice.write(f"{name}/helper.py", f"VALUE = '{name}'")
    monkeypatch.setenv("PYTHONPATH", "a")
    source(sluice, "import helper; say(helper.VALUE + os.getenv('MOOD', ''))")
    assert outcome(sluice) == ("a", False)
    monkeypatch.setenv("UNREAD", "1")
    assert outcome(sluice) == ("a", True)
    monkeypatch.setenv("MOOD", "!")
    assert "the variable MOOD is new" in reason(sluice)
    monkeypatch.setenv("PYTHONPATH", "b")
    monkeypatch.delenv("MOOD")
    assert outcome(sluice) == ("b", False)


def test_a_shim_that_picks_another_interpreter(sluice, monkeypatch):
    sluice.write("shim", '#!/bin/sh\nexec "$(cat choice)" "$@"').chmod(0o755)
    monkeypatch.setenv("SLUICE_PYTHON", str(sluice.folder / "shim"))
    source(sluice, "say(sys.executable)")
    folder, name = os.path.split(sys.executable)
    (sluice.folder / "other").symlink_to(os.path.dirname(folder))
    for python in (sys.executable, f"{sluice.folder}/other/{os.path.basename(folder)}/{name}"):
        sluice.write("choice", python)
        assert outcome(sluice) == (python, False)


@pytest.mark.parametrize(
    ("work", "why"),
    [
        ("os.system('true')", "it starts another process"),
        ("import socket as s; s.socket(s.AF_UNIX).connect_ex('none')", "it opens a socket"),
        ("dict(os.environ)", "it reads the whole environment"),
        ("import helper; open('helper.py', 'w').write('1')", "helper.py changed while it ran"),
        ("import helper; os.remove('helper.py')", "helper.py changed while it ran"),
    ],
)
def test_what_cannot_be_known_runs_again(sluice, work, why):
    sluice.write("helper.py", "")
    source(sluice, f"{work}; say(1)")
    outcome(sluice)
    assert why in reason(sluice)


def test_another_language_is_cached_only_if_it_lists_its_uses(sluice):
    source(sluice, "say(open('data').read())")
    sluice.write("data", "1")
    start = f"#!/bin/sh\n{sys.executable} it.py\n"
    sluice.write("it", start).chmod(0o755)
    assert outcome(sluice, alone("./it")) == ("1", False)
    assert "does not say what it depends on" in reason(sluice)
    sluice.write("it", start + """echo '{"file": ["data"]}' >"$SLUICE_USES" """)
    assert [outcome(sluice, alone("./it"))[1] for _ in range(2)] == [False, True]
    sluice.write("data", "2")
    assert outcome(sluice, alone("./it")) == ("2", False)


@pytest.mark.parametrize(
    ("program", "work"),
    [
        ("./current/it.py", "import helper; say(helper.VALUE)"),
        ("./it.py", "say(open(os.path.realpath('current/helper.py')).read()[-1])"),
    ],
)
def test_a_link_that_is_turned_to_another_folder(sluice, program, work):
    text = source(sluice, work).read_text()
    for version in "12":
        sluice.write(f"v{version}/it.py", text)
        sluice.write(f"v{version}/helper.py", f"VALUE = {version}")
        shutil.copy(sluice.folder / "bare_wire.py", sluice.folder / f"v{version}")
    link = sluice.folder / "current"
    for version in "12":
        link.unlink(missing_ok=True)
        link.symlink_to(f"v{version}")
        assert [outcome(sluice, alone(program)) for _ in range(2)] == [
            (version, False),
            (version, True),
        ]


@pytest.mark.parametrize("live", [False, True])
def test_no_description_is_reused_without_the_cache_or_for_a_live_filter(sluice, live):
    bare(
        sluice,
        f"""
        option = dict(name="k", kind="int", default=os.getpid())
        for order in rounds(outputs=ROWS, options=[option], live={live}):
            say(order["options"]["k"])
        """,
    )
    first, _ = outcome(sluice)
    sluice.run(alone(), cache=live)
    assert sluice.rows("out.csv")[0]["value"] != first
