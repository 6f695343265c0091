"""Training that is broken off, or that diverges, as a user of `sluice run` meets it."""

import os
import re
import signal
import subprocess

import pytest
from waiting import halting, wait_until


def stages(**options):
    fit = {"factors": 4, "hidden": [4], "dropout": 0.1, "epochs": 50, "batch": 256, "patience": 0}
    return {
        "log": {"filter": "ingest.sample", "users": 150, "items": 80, "rows": 2500},
        "fit": {"filter": "train.neumf", "from": "log", **fit, **options},
        "save": {"filter": "write.model", "from": "fit"},
    }


def result(sluice):
    curves = sluice.record()["stages"]["fit"]["rounds"][""]["curves"]
    return (sluice.out / "model.sluice").read_bytes(), curves


def checkpoints(sluice):
    return list((sluice.folder / ".cache").glob("stages/*.checkpoint"))


def break_off(sluice, how):
    """Stops a run within its third epoch, and gives its checkpoint."""
    words = [sluice.binary, "run", sluice.pipeline(stages()), "--out", sluice.out]
    with subprocess.Popen(words, cwd=sluice.folder, env=os.environ | halting(sluice, 25)) as run:
        try:
            wait_until(lambda: (sluice.folder / "halted").exists() or run.poll() is not None)
        finally:
            run.send_signal(how)
    assert run.returncode == -how
    return checkpoints(sluice)[0]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_rerun_resumes_and_ends_as_an_unbroken_run(sluice, how):
    break_off(sluice, how)
    assert "(checkpoint)" in sluice("cache").stdout
    assert "resumed" not in sluice.run(stages()).stderr  # without the cache
    unbroken = result(sluice)

    assert "resumed from a checkpoint" in sluice.run(stages(), cache=True).stderr
    assert result(sluice) == unbroken
    assert not checkpoints(sluice)
    assert "resumed" not in sluice.run(stages(), cache=True).stderr


def test_a_damaged_checkpoint_is_ignored(sluice):
    path = break_off(sluice, signal.SIGTERM)
    path.write_bytes(path.read_bytes()[:-100])
    assert "ignored a checkpoint" in sluice.run(stages(), cache=True).stderr
    restarted = result(sluice)
    sluice.run(stages())
    assert result(sluice) == restarted


def test_a_wild_rate_stops_with_advice(sluice):
    said = sluice.run(stages(learning_rate=1e6), status=2).stderr
    assert "diverged in epoch 1" in said and "Lower learning_rate" in said
    assert not (sluice.out / "model.sluice").exists()


def test_a_loss_that_stays_high_gets_a_note(sluice):
    wild = stages(epochs=1, l2=0, validation=0, learning_rate=2)
    assert "probably too high" in sluice.run(wild).stderr
    wild["fit"]["learning_rate"] = 0.001
    assert "probably too high" not in sluice.run(wild).stderr


def test_the_weights_from_before_divergence_can_be_used(sluice):
    # Each step multiplies the weights by 1 - learning_rate * l2, which is -1.1.
    wild = {"optimizer": "sgd", "learning_rate": 0.01, "l2": 210, "batch": 512, "validation": 0}
    said = sluice.run(stages(**wild), status=2).stderr
    path, epochs = re.search(r"set resume to (\S+) .* epochs to (\d+)", said).groups()
    assert path == str(sluice.out / "fit.checkpoint")

    sluice.run(stages(**wild, epochs=int(epochs)))
    stopped_in_time = (sluice.out / "model.sluice").read_bytes()
    sluice.run(stages(validation=0, resume=path, epochs=int(epochs)))
    assert (sluice.out / "model.sluice").read_bytes() == stopped_in_time

    assert f"weights of epoch {epochs}" in sluice.run(stages(resume=path)).stderr
    assert "other sizes" in sluice.run(stages(resume=path, factors=5), status=2).stderr
    model = sluice.write("model.sluice", stopped_in_time)
    assert "checkpoint" in sluice.run(stages(resume=model), status=2).stderr


def rescued(sluice):
    """Settings that diverge after a validation, and those that stop at the kept weights."""
    wild = {"optimizer": "sgd", "learning_rate": 0.01, "l2": 205}
    said = sluice.run(stages(**wild), status=2).stderr
    path, epochs = re.search(r"set resume to (\S+) .* epochs to (\d+)", said).groups()
    return wild, {"resume": path, "epochs": int(epochs)}


def test_stopping_at_the_kept_weights_takes_no_further_step(sluice):
    wild, stop = rescued(sluice)
    sluice.run(stages(**wild, **stop))
    model, curves = result(sluice)
    assert "loss" not in curves
    sluice.run(stages(**stop))
    assert result(sluice)[0] == model


def test_kept_weights_are_refused_for_other_pairs_of_the_same_users_and_items(sluice):
    fewer = stages(**rescued(sluice)[1])
    fewer["split"] = {"filter": "clean.split", "from": "log", "by": "last"}
    fewer["fit"]["from"] = "split.train"
    assert "other rows" in sluice.run(fewer, status=2).stderr
