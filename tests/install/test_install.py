"""`make install`, and the samples of docs/extending.md, built as that page says."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from tiny_encoder import write_encoder

PAGE = (Path(__file__).parents[2] / "docs/extending.md").read_text()
FILTER = re.findall(r"```c\n(.*?)```", PAGE, re.DOTALL)[0]
(BUILD_LINE,) = re.findall(r"^cc .*", PAGE, re.MULTILINE)

# Uses each kind of option and each sort of call that goes through the host.
EVERYTHING = r"""
#include <sluice.h>

typedef struct {
    int64_t fail_at;
    int mood;
    integer_list sizes;
    text_map labels;
    const char *diary;
} settings;

static const option options[] = {
    OPTION_INT(settings, fail_at, UNSET, .min = 1, .max = 9),
    OPTION_CHOICE(settings, mood, "calm", .choices = NAMES("wild", "calm")),
    OPTION_INTS(settings, sizes, [7]),
    OPTION_MAP(settings, labels),
    OPTION_OUTPUT(settings, diary, "diary.txt"),
    {0},
};

static status run(stage *self) {
    const settings *with = stage_settings(self);
    int *rounds = stage_state(self, sizeof *rounds);
    if (++*rounds == with->fail_at)
        return refuse("not in round %d", *rounds);
    table *rows;
    parts *tree;
    TRY(stage_read(self, "rows", &rows));
    TRY(stage_read_parts(self, "model", &tree));
    report_metric("rows", (double)rows->rows);
    report_rows("counted", rows->rows, "in %s", stage_round(self)->key);
    TRY(stage_emit(self, "rows", table_view(stage_arena(self), rows, 0, 1)));
    TRY(stage_emit_parts(self, "model", tree));
    TRY(stage_emit(self, "unread", rows));
    return stage_emit(self, "rows", table_view(stage_arena(self), rows, 1, rows->rows - 1));
}

static status finish(stage *self) {
    const settings *with = stage_settings(self);
    FILE *file;
    TRY(stage_create(self, with->diary, &file));
    fprintf(file, "%d %d %d %s %d %d", *(int *)stage_state(self, 0), with->mood,
            (int)with->sizes.values[0], text_map_get(&with->labels, "a"), (int)stage_seed(self),
            stage_has_input(self, "spare"));
    report_note("all done");
    return OK;
}

int main(void) {
    return filter_main(&(filter){
        .inputs = PORTS({"rows", "interactions"}, {"model", "model"}, {"spare", "table", 0, true}),
        .outputs = PORTS({"rows", "interactions"}, {"model", "model"}, {"unread", "table"}),
        .options = options, .run = run, .finish = finish});
}
"""


def shell(sluice, line, **variables):
    done = subprocess.run(
        ["bash", "-c", line],
        cwd=sluice.folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def high_ratings(sluice, command, name, rows=5000, **more):
    """Whether a filter keeps just the rows that clean.keep does."""
    stages = {
        "log": {"filter": "ingest.sample", "rows": rows},
        "high": {"filter": name, "from": "log", "least": 4.5, **more},
        "known": {"filter": "clean.keep", "from": "log", "where": "rating >= 4.5"},
    }
    kept, known = (
        shell(sluice, f"{command} tap {sluice.pipeline(stages)} {stage} --no-cache").stdout
        for stage in ("high", "known")
    )
    return kept.count("\n") > 100 and kept == known


def test_a_staged_tree_works_anywhere_and_uninstall_takes_only_its_files(sluice, make):
    stage = sluice.folder / "a stage"
    sluice.write("a stage/opt/x/share/sluice/pipelines/mine.yaml", "# Mine.\n")
    make("install", f"DESTDIR={stage}", "PREFIX=/opt/x")
    prefix = stage / "opt/x"
    assert {
        "share/man/man1/sluice.1",
        "share/bash-completion/completions/sluice",
        "share/zsh/site-functions/_sluice",
        "share/fish/vendor_completions.d/sluice.fish",
        "share/sluice/tools/python/sluice/__init__.py",
        "share/doc/sluice/docs/install.md",
    } <= files_in(prefix)
    assert (prefix / "share/doc/sluice/schemas/pipeline.json").exists()
    assert (prefix / "lib/pkgconfig/sluice.pc").read_text().startswith("prefix=/opt/x\n")
    (sluice.folder / "linked").symlink_to(prefix / "bin/sluice")
    assert re.search(r"^  mine +Mine\.$", shell(sluice, "./linked pipelines").stdout, re.MULTILINE)
    assert "ok" in shell(sluice, "./linked check tour").stdout
    for page in (prefix / "share/doc/sluice").rglob("*.md"):
        for link in re.findall(r"\]\((?!https?:)([\w./-]+)[)#]", page.read_text()):
            assert (page.parent / link).exists(), (page.name, link)
    sluice.write("old/pytorch_model.bin", "")
    write_encoder(sluice.folder / "old", ["a"])
    (sluice.folder / "old/model.safetensors").unlink()
    for name, lines in ("items", '"type": "t"'), ("asked", '"suits": [1], "ranked": [1, 2]'):
        sluice.write(name, "".join(f'{{"id": {at}, "text": "a", {lines}}}\n' for at in (1, 2)))
    sets = "items=items train=asked test=asked fit.filter=train.cross_encoder fit.encoder=old"
    hint = shell(sluice, f"! ./linked run requests --set {sets.replace(' ', ' --set ')}").stderr
    assert f"python3 {prefix}/share/sluice/tools/convert_checkpoint.py " in hint

    make("uninstall", f"DESTDIR={stage}", "PREFIX=/opt/x")
    assert files_in(prefix) == {"share/sluice/pipelines/mine.yaml"}
    assert list(prefix.rglob("*sluice*")) == [prefix / "share/sluice"]


def test_filters_in_c_outside_the_tree(sluice, make):
    make("install", f"PREFIX={sluice.folder}/local")
    found = {"PKG_CONFIG_PATH": f"{sluice.folder}/local/lib/pkgconfig"}
    sluice.write("liked.c", FILTER)
    shell(sluice, f"{BUILD_LINE} -Wall -Wextra -Wno-missing-field-initializers -Werror", **found)
    assert high_ratings(sluice, sluice.binary, "./liked", rows=100000, replicas=2)
    assert "is a filter for Sluice" in shell(sluice, "./liked; test $? = 2").stderr

    sluice.write("all.c", EVERYTHING)
    shell(sluice, BUILD_LINE.replace("liked", "all").replace("-O2", ""), **found)
    stages = {
        "log": {"filter": "ingest.sample", "users": 30, "items": 40, "rows": 300},
        "split": {"filter": "clean.split", "from": "log", "by": "folds", "folds": 2},
        "fit": {"filter": "train.popular", "from": "split.train"},
        "it": {"filter": "./all", "from": {"rows": "split.test", "model": "fit"}},
        "top": {"filter": "predict.top", "from": {"model": "it.model", "users": "it.rows"}},
        "direct": {"filter": "predict.top", "from": {"model": "fit", "users": "split.test"}},
    }
    stages["it"]["labels"] = {"a": "é"}
    for name in ("top", "direct"):
        stages[f"save_{name}"] = {"filter": "write.table", "from": name, "path": f"{name}.csv"}
    said = sluice.run(stages, "--seed", 5).stderr
    assert sluice.rows("top.csv") == sluice.rows("direct.csv") != []
    assert (sluice.out / "diary.txt").read_text() == "2 1 7 é 5 0"
    assert 100 < sluice.metrics()["it"]["rows"] <= 150
    assert re.search(r"counted \d+ rows in ", said)
    assert "all done" in said
    assert "not in round 2" in sluice.run(stages, "--set", "it.fail_at=2", status=2).stderr
    assert "9" in sluice("check", "pipeline.yaml", "--set", "it.fail_at=10", status=2).stderr

    kept = {"log": stages["log"], "high": {"filter": "./liked", "from": "log"}}
    kept["save"] = {"filter": "write.table", "from": "high", "path": "high.csv"}
    for cached in (False, True):
        sluice.run(kept, cache=True)
        assert sluice.record()["stages"]["high"]["cached"] == cached


def test_the_filter_in_python(sluice, monkeypatch):
    monkeypatch.setenv("SLUICE_PYTHON", sys.executable)
    sluice.write("liked.py", re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)[0])
    assert high_ratings(sluice, sluice.binary, "./liked.py")


def test_a_filter_and_a_model_each_take_one_file_and_one_line(sluice, make):
    # Under other names, as a reader may have added these very ones.
    page = re.sub(r"(clean.liked|together)", r"\1_too", PAGE)
    outside, model = re.findall(r"```c\n(.*?)```", page, re.DOTALL)
    inside = outside.replace("<sluice.h>", '"pipes/sharing.h"').partition("int main")[0]
    sources = [sluice.write("liked.c", inside), sluice.write("together.c", model)]
    lines = re.findall(r"`(X\(\w+\))` in `(\S+)`", page)
    for line, path in lines:
        text = (sluice.root / path).read_text().replace("(X) \\\n", f"(X) \\\n    {line} \\\n", 1)
        sources.append(sluice.write(Path(path).name, text))
    rest = f"$(filter-out {' '.join(path for _, path in lines)},$(MAIN) $(PRODUCT))"
    make(
        "--eval",
        f"grown: ; $(CC) $(LANGUAGE) $(WARNINGS) -Werror $(CFLAGS) -O0 -s"
        f" {' '.join(map(str, sources))} $(call objects,{rest}) $(LDLIBS) -o {sluice.folder}/$@",
        "grown",
    )
    assert high_ratings(sluice, "./grown", "clean.liked_too")
    sluice.write("log.csv", "user,item\na,x\na,y\nb,x\nb,y\nb,z\nc,x\n")
    lists = shell(sluice, "./grown recommend log.csv --model together_too").stdout.splitlines()
    scores = {tuple(row.split(",")[:3]): float(row.split(",")[3]) for row in lists[1:]}
    assert scores == pytest.approx(
        {("a", "1", "z"): 2, ("c", "1", "y"): 2 / 2**0.5, ("c", "2", "z"): 1}
    )
