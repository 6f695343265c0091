def test_row_filters_agree_with_python_across_batches(sluice):
    """Dictionaries grow from batch to batch here, as they do not in the small tests."""
    count = 150_000
    lines = "".join(f"{n},k{n // 3},{'' if n % 7 == 0 else f'tag{n // 5}'}\n" for n in range(count))
    prices = "".join(f"k{n},{n * 2}\n" for n in range(0, count // 3, 2))
    table = {"filter": "ingest.table", "as": "table"}
    sluice.run(
        {
            "log": table | {"path": sluice.write("log.csv", "n,key,tag\n" + lines)},
            "prices": table | {"path": sluice.write("prices.csv", "key,price\n" + prices)},
            "drop": {"filter": "clean.drop", "from": "log", "where": ["n ends_with 1", "n < 10"]},
            "join": {
                "filter": "clean.join",
                "from": {"rows": "drop", "with": "prices"},
                "on": "key",
            },
            "fill": {
                "filter": "clean.impute",
                "from": {"rows": "log", "test": "join"},
                "columns": "tag",
                "method": "mode",
            },
            "save": {"filter": "write.table", "from": "fill.test", "path": "a.csv"},
        }
    )
    expected = [
        f"{n},k{n // 3},tag{n // 5 if n % 7 else 3},{'' if n // 3 % 2 else n // 3 * 2}"
        for n in range(10, count)
        if n % 10 != 1
    ]
    assert (sluice.out / "a.csv").read_text().splitlines()[1:] == expected
