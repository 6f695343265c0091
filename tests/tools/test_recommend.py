"""`sluice recommend`, as a new user calls it."""

import csv
import gzip
import io
import random
import subprocess
from collections import defaultdict

import pytest

TINY = "user,item\nann,007\nann,7\nbob,007\nbob,7\nbob,tea\ncy,jam\n"


def clubs():
    """Sixty users in three clubs, each taking eight of their club's twelve items."""
    chance = random.Random(5)
    lines = [
        f"u{user},{'abc'[user % 3]}{item}\n"
        for user in range(60)
        for item in chance.sample(range(12), 8)
    ]
    return f"user,item\n{''.join(lines)}"


def lists(done):
    found = defaultdict(list)
    for row in csv.DictReader(io.StringIO(done.stdout)):
        assert int(row["rank"]) == len(found[row["user"]]) + 1
        found[row["user"]].append(row)
    return found


def items(done):
    return {user: [row["item"] for row in rows] for user, rows in lists(done).items()}


def test_it_picks_a_personal_model_and_refits_it_on_all_rows(sluice):
    done = sluice("recommend", sluice.write("log.csv", clubs()), "-k", 4)
    assert done.stdout.startswith("user,rank,item,score")
    assert "vs popular" in done.stderr
    assert "\ngraph_filter " in done.stderr
    assert not next(line for line in done.stderr.splitlines() if "chosen" in line).startswith("pop")
    taken = set(clubs().split())
    assert len(items(done)) == 60
    for user, offered in items(done).items():
        club = {f"{'abc'[int(user[1:]) % 3]}{item}" for item in range(12)}
        assert set(offered) == {item for item in club if f"{user},{item}" not in taken}


def test_a_log_too_large_for_graph_filter_is_compared_without_it(sluice):
    rare = "".join(f"u{item % 60},rare{item}\n" for item in range(140_000))
    done = sluice("recommend", sluice.write("log.csv", clubs() + rare), "-k", 1)
    assert "\nitem_knn " in done.stderr
    assert "graph_filter" not in done.stderr


def test_a_file_too_small_to_validate_on_gets_an_answer(sluice):
    done = sluice("recommend", sluice.write("log.csv", TINY))
    assert "without comparing" in done.stderr
    assert items(done) == {"ann": ["tea", "jam"], "bob": ["jam"], "cy": ["007", "7", "tea"]}
    assert [row["fallback"] for row in lists(done)["ann"]] == ["0", "1"]


def test_users_with_one_row_each_get_an_answer(sluice):
    log = "user,item\n" + "".join(f"u{user},i{user % 3}\n" for user in range(50))
    assert items(sluice("recommend", sluice.write("log.csv", log)))["u0"] == ["i1", "i2"]


def test_a_compressed_pipe_gives_what_the_file_gives(sluice):
    direct = sluice("recommend", sluice.write("log.csv", clubs()))
    assert sluice("recommend", "-", stdin=gzip.compress(clubs().encode())).stdout == direct.stdout


def test_repeats_are_pointed_out_and_can_be_allowed(sluice):
    log = sluice.write("log.csv", TINY + "cy,jam\nann,7\n")
    assert "--repeats" in sluice("recommend", log).stderr
    assert "--repeats" not in sluice("recommend", sluice.write("once.csv", TINY)).stderr
    assert "jam" in items(sluice("recommend", log, "--repeats"))["cy"]


def test_a_low_rating_is_seen_but_not_liked(sluice):
    log = "user,item,rating\na,x,5\na,bad,1\na,good,5\nb,x,5\nb,bad,1\nb,good,4\nc,x,5\n"
    done = sluice("recommend", sluice.write("log.csv", log))
    assert "3 or more is liked" in done.stderr
    assert items(done) == {"c": ["good", "bad"]}


@pytest.mark.parametrize(
    ("value", "reading"),
    [
        (lambda chance, at: chance.randint(1, 5) if at else 99, "ratings: 3 or more"),
        (lambda chance, at: chance.randint(2, 5) if at else 1, "ratings: 3 or more"),
        (lambda chance, at: chance.randint(40, 100) if at else 0, "ratings: 50 or more"),
        (lambda chance, at: int(at % 20 == 0), "ratings: 0.5 or more"),
        (lambda chance, at: int(chance.paretovariate(0.8)), "values as counts"),
    ],
)
def test_values_are_read_by_their_scale_despite_strays(sluice, value, reading):
    chance = random.Random(2)
    lines = [f"{pair},{value(chance, at)}\n" for at, pair in enumerate(clubs().split()[1:])]
    log = sluice.write("log.csv", "user,item,rating\n" + "".join(lines))
    assert reading in sluice("recommend", log, "--model", "item_knn").stderr


def test_an_empty_rating_column_changes_nothing(sluice):
    plain = sluice("recommend", sluice.write("plain.csv", clubs()))
    log = clubs().replace("\n", ",\n").replace("item,", "item,rating", 1)
    done = sluice("recommend", sluice.write("log.csv", log))
    assert "as ratings" not in done.stderr
    assert done.stdout == plain.stdout


def test_rows_of_one_date_are_held_out_at_random(sluice):
    log = clubs().replace("\n", ",2024-01-31\n").replace("2024-01-31", "date", 1)
    done = sluice("init", sluice.write("log.csv", log))
    assert "Validation on 60 users, holding out a random" in done.stderr
    sluice("run", "pipeline.yaml", "--out", sluice.out)
    assert sluice.metrics()["quality"]["hit@10"] == 1


def test_the_names_may_have_an_encoding_of_their_own(sluice):
    log = sluice.write("log.txt", TINY.encode("utf-16"))
    names = sluice.write("names.csv", "item,title\ntea,Thé\n")
    words = ["recommend", log, "--model", "ease", "--encoding", "UTF-16", "--names", names]
    assert "--names-encoding" in sluice(*words, status=2).stderr
    assert lists(sluice(*words, "--names-encoding", "UTF-8"))["ann"][0]["name"] == "Thé"


def test_names_come_from_a_second_file_or_the_most_frequent_in_the_log(sluice):
    log = "user,item,label\na,1,typo\nb,1,Tea\nc,1,Tea\nd,2,Jam\n"
    done = sluice("recommend", sluice.write("log.csv", log), "--name-column", "label")
    assert lists(done)["d"][0]["name"] == "Tea"
    names = sluice.write("names.csv", 'movieId,title\n1,"Tea, green"\n')
    done = sluice("recommend", "log.csv", "--names", names)
    assert [lists(done)[user][0]["name"] for user in "da"] == ["Tea, green", ""]


def test_output_to_a_descriptor_adds_to_its_file(sluice):
    diary = sluice.write("diary.txt", "earlier\n")
    command = [sluice.binary, "recommend", sluice.write("log.csv", TINY), "--output", "/dev/stderr"]
    with diary.open("ab") as file:
        subprocess.run(command, stderr=file, check=True)
    assert diary.read_text().startswith("earlier\n")
    assert "ann,1,tea" in diary.read_text()


def test_columns_and_encoding_can_be_named(sluice):
    log = sluice.write("log.csv", TINY.replace("user,item", "고객,상품").encode("cp949"))
    assert "--encoding" in sluice("recommend", log, status=2).stderr
    flags = ["--encoding", "CP949", "--user-column", "고객", "--item-column", "2"]
    assert items(sluice("recommend", log, *flags, "--model", "ease"))["ann"][0] == "tea"


def test_the_printed_pipeline_gives_the_same_lists(sluice):
    log = sluice.write("my ${data}.csv", clubs())
    pipeline = sluice.write(
        "other/mine.yaml", sluice("recommend", log.name, "--print-pipeline").stdout
    )
    sluice("run", pipeline, "--out", "out")
    assert (sluice.out / "recommendations.csv").read_text() == sluice("recommend", log).stdout


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ("", [], "empty"),
        ("alpha,beta,gamma\n1,2,3\n", [], "--user-column"),
        (
            "user,item,date\na,b,Monday\n",
            [],
            "--missing; or leave the column out with --time-column none",
        ),
        (TINY, ["--item-column", "itme"], "did you mean 'item'"),
        (TINY, ["--model", "easy"], "did you mean 'ease'"),
        (TINY, ["--model", "transformer"], "unknown model 'transformer'; choose from"),
        (TINY, ["--output", "caf\udce9.csv"], "--output: this is not UTF-8"),
        (TINY, ["--user-column", "caf\udce9"], "--user-column: this is not UTF-8"),
        (TINY, ["--names", "log.csv"], "log.csv: found no column of names"),
        ("user,thing\na,b\n", ["--names", "log.csv", "--item-column", "2"], "--names-item-column"),
        (TINY, ["-k", "0"], "at least 1"),
        (TINY, ["--output", "log.csv"], "also the input"),
        (TINY, ["-o", "log.csv"], "also the input"),
        ("movieId,title\n1,Heat\n", ["log.csv"], "item names with --names"),
        (TINY, ["--names-item-column", "id"], "needs --names"),
    ],
)
def test_a_mistake_is_named(sluice, content, flags, cause):
    log = sluice.write("log.csv", content)
    done = sluice("recommend", "log.csv", *flags, status=2)
    assert cause in done.stderr
    assert done.stdout == ""
    assert log.read_text() == content


def test_a_wrong_output_is_refused_before_any_work_even_if_it_is_standard_input(sluice):
    log = sluice.write("log.csv", TINY)
    with log.open() as file:
        command = [sluice.binary, "recommend", "-", "--output", log]
        done = subprocess.run(command, stdin=file, capture_output=True, check=False)
    assert done.returncode == 2
    assert done.stderr.startswith(b"sluice: ")
    assert log.read_text() == TINY


def test_a_cache_that_cannot_be_used_is_mentioned_once(sluice, monkeypatch):
    log = sluice.write("log.csv", clubs())
    monkeypatch.setenv("SLUICE_CACHE", str(log))
    assert sluice("recommend", log).stderr.count("without the cache") == 1


def test_the_retail_log_as_it_is(sluice, data):
    log = data / "online-retail-ii" / "online_retail_ii.csv.gz"
    done = sluice("recommend", log, "--model", "item_knn")
    for said in ("'Customer ID'", "235,287 rows without a user", "(returns)", "--repeats"):
        assert said in done.stderr
    assert {len(offered) for offered in items(done).values()} == {10}
