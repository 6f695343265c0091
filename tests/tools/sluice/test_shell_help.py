"""The manual page, completion, and ready pipelines by name."""

import os
import re
import shutil
import subprocess

import pytest


def offers(sluice, *words):
    lines = sluice("completion", "bash", "--", *words).stdout.splitlines()
    return [line.partition("\t")[0] for line in lines]


def test_the_page_and_the_completion_have_every_command_and_flag(sluice):
    commands = re.findall(r"^  ([a-z]+) ", sluice("--help").stdout, re.MULTILINE)
    assert offers(sluice, "") == commands
    page = sluice("manual").stdout.replace("\\-", "-").replace("\\&", "")
    for name, section in zip(commands, page.split(".SS\n")[1:], strict=True):
        assert section.startswith(f"sluice {name} ")
        flags = re.findall(r"^  (?:-\w, )?(-[-\w]+)", sluice(name, "--help").stdout, re.MULTILINE)
        assert offers(sluice, name, "-") == flags
        assert re.findall(r"^\.B\n(?:-\w, )?(-[-\w]+)", section, re.MULTILINE) == flags[:-1]


@pytest.mark.skipif(not shutil.which("groff"), reason="groff is not installed")
def test_the_page_is_sound_roff(sluice):
    page = sluice("manual").stdout
    shown = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou"],
        input=page,
        capture_output=True,
        text=True,
        check=True,
    )
    assert shown.stderr == ""
    assert "'make install' puts the scripts in place." in " ".join(shown.stdout.split())


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("rec", ["recommend"]),
        ("run tou", ["tour", ":files"]),
        ("run holdout --set da", ["data="]),
        ("run holdout --set data=", [":files"]),
        ("run holdout --set split.te", ["split.test=", "split.test_users="]),
        ("compare holdout --try fit.fi", ["fit.filter="]),
        ("init x.csv --date-order d", ["dmy"]),
        ("recommend x.csv --feedback c", ["count"]),
        ("run fifo --set ", []),
        ("recommend x.csv --model ia", ["ials"]),
        ("recommend x.csv --repeats ", [":files"]),
        ("tap x -n ", []),
        ("tap x --format j", ["jsonl"]),
        ("filters train.ea", ["train.ease"]),
        ("cache ", ["show", "clear"]),
        ("nonsense ", []),
    ],
)
def test_what_is_offered(sluice, line, expected):
    os.mkfifo(sluice.folder / "fifo")
    assert offers(sluice, *line.split(" ")) == expected


def test_the_script_for_bash(sluice):
    sluice.write("tours of mine.yaml", "")
    script = """source <("$0" completion bash); compopt() { :; }
        COMP_LINE="sluice run tou" COMP_POINT=14; _sluice "$0" tou; printf '%s|' "${COMPREPLY[@]}"
    """
    offered = subprocess.check_output(["bash", "-c", script, sluice.binary], cwd=sluice.folder)
    assert offered == b"tour|tours of mine.yaml|"


def test_ready_pipelines_are_listed_and_printed(sluice):
    files = {path.stem: path for path in sluice.root.glob("pipelines/*.yaml")}
    listed = re.findall(r"^  (\S+)\s+\S", sluice("pipelines").stdout, re.MULTILINE)
    assert sorted(listed) == sorted(files)
    assert sluice("pipelines", "tour").stdout == files["tour"].read_text()


def test_only_a_bare_name_without_a_file_means_a_ready_pipeline(sluice):
    (sluice.folder / "tour").mkdir()
    child = sluice.pipeline({"show": None}, extends="tour")
    assert "fit_ials" in sluice("check", child, "--print").stdout
    assert "fit_ials" in sluice("check", "tour", "--print").stdout
    sluice.pipeline({"mine": {"filter": "ingest.sample"}}, "holdout")
    assert "1 stage" in sluice("check", "holdout").stdout
    assert "write just tour" in sluice("check", "tour.yaml", status=2).stderr
    assert "did you mean 'tour'?" in sluice("check", "tuor", status=2).stderr
