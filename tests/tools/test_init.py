"""sluice init."""

import csv
import io
import random

import pytest
import yaml

SMALL = "user,item\na,x\na,y\nb,x\nb,z\n"


def stages_of(path):
    return yaml.safe_load(path.read_text())["stages"]


def lists_of(sluice, pipeline):
    sluice("run", pipeline, "--out", sluice.out)
    return (sluice.out / "recommendations.csv").read_text()


def test_it_judges_and_then_writes_what_recommend_prints(sluice):
    draws = random.Random(0)
    rows = [
        f"u{who};{3 * what + who % 3};{draws.randint(1, 5)};{978300000 + draws.randrange(9999)}\n"
        for who in range(40)
        for what in draws.sample(range(15), 9)
    ]
    sluice.write("log.csv", "Customer ID;movieId;stars;timestamp\n" + "".join(rows))
    assert "sluice run pipeline.yaml" in sluice("init", "log.csv", "--model", "ease").stderr
    written = sluice.folder / "pipeline.yaml"
    columns = {"user": "Customer ID", "item": "movieId", "rating": "stars", "time": "timestamp"}
    assert stages_of(written)["log"]["columns"] == columns
    assert all(block.lstrip().startswith("# ") for block in written.read_text().split("\n\n"))
    assert lists_of(sluice, written) == sluice("recommend", "log.csv", "--model", "ease").stdout
    assert 0 < sluice.metrics()["quality"]["ndcg@10"] <= 1


@pytest.mark.parametrize(
    "odd", ["${HOME} #1: [x]* 'é\"", "a\nb: {c}\u2028d", "null"], ids=["signs", "breaks", "null"]
)
def test_odd_names_stay_text(sluice, odd):
    text = io.StringIO()
    csv.writer(text).writerows([[odd, "item"], *(line.split(",") for line in SMALL.split()[1:])])
    sluice.write(odd, text.getvalue())
    flags = [odd, "--user-column", odd]
    sluice("init", *flags, "--output", f"{odd}.yaml")
    assert list(stages_of(sluice.folder / f"{odd}.yaml")) == ["log", "fit", "top", "save"]
    assert lists_of(sluice, f"{odd}.yaml") == sluice("recommend", *flags).stdout


def test_a_pipeline_in_another_folder_finds_its_files(sluice):
    sluice.write("log.csv", SMALL.partition("\n")[2].replace("a,", "1,").replace("b,", "2,"))
    sluice.write("names.csv", "item,title\nx,Ex\ny,Why\nz,Zed\n")
    sluice("init", "log.csv", "--header", "false", "--names", "names.csv", "-o", "sub/p.yaml")
    assert stages_of(sluice.folder / "sub/p.yaml")["log"]["columns"] == {"user": "1", "item": "2"}
    assert "Zed" in lists_of(sluice, "sub/p.yaml")


def test_nothing_is_replaced_unasked(sluice):
    log = sluice.write("log.csv", SMALL)
    mine = sluice.write("pipeline.yaml", "mine")
    (sluice.folder / "dangling.yaml").symlink_to("nowhere")
    assert "--force" in sluice("init", log, status=2).stderr
    assert "--force" in sluice("init", log, "-o", "dangling.yaml", status=2).stderr
    assert "is an input" in sluice("init", log, "-o", "./log.csv", "--force", status=2).stderr
    assert "only once" in sluice("init", "-", "--force", stdin=SMALL, status=2).stderr
    sluice("init", sluice.write("empty.csv", ""), "--force", status=2)
    assert (mine.read_text(), log.read_text()) == ("mine", SMALL)
    sluice("init", log, "--force")
    assert stages_of(mine) == yaml.safe_load(sluice("init", log, "-o", "-").stdout)["stages"]
