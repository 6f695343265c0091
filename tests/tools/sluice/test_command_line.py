"""Commands, flags, help and exit statuses."""

import re

import pytest


def test_version(desk):
    assert re.fullmatch(r"sluice \d+\.\d+\.\d+\n", desk.sluice("--version").stdout)


def test_every_listed_command_has_help_in_three_spellings(desk):
    overview = desk.sluice("--help").stdout
    assert overview == desk.sluice("help").stdout == desk.sluice("-h").stdout
    commands = re.findall(r"^  ([a-z]+) ", overview, re.MULTILINE)
    assert {"check", "filters", "graph"} <= set(commands)
    for name in commands:
        text = desk.sluice(name, "--help").stdout
        assert text.startswith(f"Usage: sluice {name} ")
        assert text == desk.sluice("help", name).stdout == desk.sluice(name, "x", "-h").stdout


@pytest.mark.parametrize(
    "words",
    [
        ["p.yaml", "--format", "dot"],
        ["--format=dot", "p.yaml"],
        ["--format", "mermaid", "p.yaml", "--format", "dot"],
        ["--format", "dot", "--", "-p.yaml"],
    ],
)
def test_flags_go_anywhere(desk, words):
    desk.write("-p.yaml", (desk.folder / "p.yaml").read_text())
    done = desk.sluice("graph", *words, env={"POSIXLY_CORRECT": "1"})
    assert done.stdout.startswith("digraph")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give a command"),
        (["chekc"], "unknown command 'chekc'; did you mean 'check'?"),
        (["help", "grahp"], "did you mean 'graph'?"),
        (["--verison"], "did you mean '--version'?"),
        (["graph", "p.yaml", "--fromat=dot"], "unknown flag '--fromat'; did you mean '--format'?"),
        (["graph", "p.yaml", "--form=dot"], "unknown flag '--form'; did you mean '--format'?"),
        (["recommend", "ratings.csv", "--count", "3"], "did you mean '--count-column'?"),
        (["recommend", "ratings.csv", "--name"], "did you mean '--names' or '--name-column' or"),
        (["graph", "--he"], "did you mean '--help'?"),
        (["graph", "-x", "p.yaml"], "unknown flag '-x'"),
        (["graph", "p.yaml", "--format"], "--format needs a value"),
        (["graph", "p.yaml", "--format", "dto"], "--format: unknown value 'dto'; did you mean"),
        (["check"], "'check' needs PIPELINE"),
        (["check", "p.yaml", "q.yaml"], "unexpected argument 'q.yaml'"),
        (["run", "holdout", "ratings.csv"], "write --set NAME=VALUE"),
        (["check", "p"], "did you mean p.yaml?"),
        (["check", "absent.yaml"], "cannot read absent.yaml: No such file"),
        (["check", "."], "cannot read .: Is a directory"),
    ],
)
def test_bad_usage_exits_2(desk, words, message):
    done = desk.sluice(*words, status=2)
    assert done.stdout == ""
    assert done.stderr.startswith("sluice: ")
    assert message in done.stderr


@pytest.mark.parametrize(
    "words",
    [["--version"], ["filters", "--format", "schema"], ["check", "p.yaml", "--print"]],
)
def test_a_full_disk_exits_1(desk, words):
    with open("/dev/full", "w") as full:
        assert "cannot write" in desk.sluice(*words, stdout=full, status=1).stderr


def test_check_runs_and_writes_nothing(desk):
    assert desk.sluice("check", "p.yaml").stdout == "p.yaml: ok, 6 stages\n"
    assert sorted(path.name for path in desk.folder.iterdir()) == ["p.yaml", "ratings.csv"]
