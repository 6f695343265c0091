"""What the manual takes a reader to have: small generated files under the names that it uses."""

import csv
import subprocess
import sys

import numpy as np
from fascode import WORDS, invent
from manual import ROOT, blocks
from photos import png_bytes
from tiny_encoder import write_encoder

GENRES = ["Action", "Comedy", "Crime", "Drama"]


def generated(sluice, seed=0, **options):
    """The rows of a log, as (user, item, rating, time) with numbers for ids."""
    stages = {"log": {"filter": "ingest.sample", "users": 120, "items": 150, **options}}
    printed = sluice("tap", sluice.pipeline(stages), "log", "--seed", seed, "--no-cache").stdout
    rows = list(csv.reader(printed.splitlines()))[1:]
    return [(user[1:], item[1:], *rest) for user, item, *rest in rows]


def write_files(sluice):
    def table(names, header, rows, between=","):
        lines = [header.split(",")] if header else []
        text = "".join(between.join(map(str, row)) + "\n" for row in [*lines, *rows])
        for name in names.split():
            sluice.write(name, text)

    log, other = generated(sluice, rows=2400), generated(sluice, seed=1, rows=2400)
    shop = generated(sluice, rows=9000, users=60, repeats=0.6, regulars=True)
    films = [(item, f"Film {item}", GENRES[item % 4]) for item in range(1, 151)]
    plain = "user,item,rating,time"

    table("ratings.csv ratings-2024.csv", "userId,movieId,rating,timestamp", log)
    table("early.csv", plain, [row for row in log if row[3] < "2024" and int(row[0]) < 60])
    table("movies.csv", "movieId,title,genres", films)
    table("ml-latest-small/ratings.csv", "userId,movieId,rating,timestamp", log)
    table("ml-latest-small/movies.csv", "movieId,title,genres", films)
    table("ml-latest-small/tags.csv", "userId,movieId,tag", [(*row[:2], "fun") for row in log[::9]])
    table("ml-100k.inter", plain, log, "\t")
    table("music.csv today.csv", plain, log)
    table("books.csv", plain, [*other, (1, 1630, 4, other[0][3])])
    table("music.ratings.dat", "", [row[:3] for row in log], "\t")
    table("book.ratings.dat", "", [row[:3] for row in other], "\t")
    table("log.csv", plain + ",consent", [(*row, "yes") for row in log])
    sales = [(user, item, 1, f"Thing {item}", time, 2.5, "NZ") for user, item, _, time in shop]
    header = "Customer ID,StockCode,Quantity,Description,InvoiceDate,Price,Country"
    table("purchases.csv online_retail_ii.csv orders.csv new-customers.csv", header, sales)
    table("2023.csv 2024.csv", header.replace("Customer ID", "Buyer"), sales)
    table("people.csv", "user,age", [(f"u{who}", 20 + who) for who in range(1, 61)])
    liking = "user,item,stay,revisit,recommend,satisfaction"
    table("visits.csv", liking, [("u" + row[0], row[1], 30, 4, 5, row[2]) for row in log[::4]])
    table("products.csv", "item,price", [(item, item / 10) for item, *_ in films])
    zipped = ["online_retail_ii.csv", "orders.csv", "2023.csv"]
    subprocess.run(["gzip", *zipped], cwd=sluice.folder, check=True)

    places = [(at, 20 + at / 99, -100, f"Café {at}", "low", "none") for at in range(1, 151)]
    table("uci-restaurant/geoplaces2.csv", "placeID,latitude,longitude,name,price,alcohol", places)
    table("uci-restaurant/userprofile.csv", "userID,latitude,longitude", [(1, 20, -100)])
    visits = [row[:3] for row in log[::5]]
    table("uci-restaurant/rating_final.csv", "userID,placeID,rating", visits)
    travel_log = [sys.executable, ROOT / "tools/travel_log.py", "--travellers", "200"]
    subprocess.run([*travel_log, "log", "--cp949"], cwd=sluice.folder, check=True)
    subprocess.run([*travel_log, "trips"], cwd=sluice.folder, check=True)

    invent(sluice)
    write_encoder(sluice.folder / "koelectra-base-v3-discriminator", WORDS)
    write_encoder(sluice.folder / "bert-base-multilingual-cased", WORDS, kind="bert", layers=4)
    shown = blocks(ROOT / "docs/fashion.md", "jsonl")
    for name, lines in zip(("items", "train", "test"), shown, strict=True):
        sluice.write(f"{name}.jsonl", lines)
    sluice.write("photos/1.png", png_bytes(np.zeros((8, 8, 3), np.uint8)))
    sluice.write(
        "FOLDER/pytorch_model.bin", (ROOT / "tests/tools/checkpoints/zip.bin").read_bytes()
    )


def write_work(sluice):
    """Pipelines and models that earlier pages made."""
    for name in ("pipelines", "tools", "examples"):
        (sluice.folder / name).symlink_to(ROOT / name)
    sluice.write("movies.yaml", blocks(ROOT / "README.md", "yaml")[0])
    sluice.write("my_model.py", (ROOT / "examples/numpy_ease.py").read_text())
    sluice.write("liked.py", blocks(ROOT / "docs/extending.md", "python")[0])
    sluice.write("bin/psql", "#!/bin/sh\ncat purchases.csv\n").chmod(0o755)  # no database is asked
    neural = {"fit": {"filter": "train.dmf", "validation": 0, "epochs": 20}}
    sluice.pipeline(neural, "my.yaml", extends="movies.yaml")

    def run(pipeline, out, *settings):
        sets = [word for each in settings for word in ("--set", each)]
        sluice("run", f"pipelines/{pipeline}.yaml", *sets, "--out", out, "--no-cache")

    run("nightly", "night", "data=early.csv", "models=models")
    run("retail-next-month", "next-month", "data=purchases.csv")
    (sluice.folder / "model.sluice").symlink_to("next-month/model.sluice")
    sluice.write(
        "sluice-state/serving.db", (ROOT / "tests/filters/serve/saved/format-1.db").read_bytes()
    )
