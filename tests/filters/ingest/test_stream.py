from streams import frames_in, rated_rounds, saved


def test_a_saved_stream_comes_back_round_by_round(sluice):
    sluice("stage", "ingest.sample", "--set", "rows=500", "--output", "rows=file:log")
    sets = ("--set", "by=folds", "--set", "folds=2", "--set", "final=true")
    sluice(
        "stage", "clean.split", *sets, "--input", "rows=file:log", "--output", "train=file:train"
    )
    stages = {
        "saved": {"filter": "ingest.stream", "path": "train"},
        "save": {"filter": "write.table", "from": "saved", "path": "rows.csv"},
    }
    sluice.run(stages)
    rows = sluice.rows("rows.csv")
    assert [row["round"] for row in rows[-501:]] == ["2"] + ["final"] * 500
    stages["saved"]["final"] = False
    sluice.run(stages)
    assert sluice.rows("rows.csv") == rows[:-500]


def test_unsound_frames_with_a_right_checksum_are_refused(sluice):
    frames = frames_in(rated_rounds([("", "scored", "ax5")]))
    path = sluice.write("unsound", saved([each for each in frames if each["frame"] != "words"]))
    said = sluice.run({"saved": {"filter": "ingest.stream", "path": path}}, status=2).stderr
    assert "unsound: column 'user' uses word 0 before it was sent" in said
