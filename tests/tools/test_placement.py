"""The placement file and the hostfile, and what is asked of engines that are only stand-ins here.

tests/cluster runs the real ones."""

import json
import subprocess
from itertools import accumulate

import pytest

STAGES = {
    "log": {"filter": "ingest.sample", "rows": 500},
    "fit": {"filter": "train.ials", "from": "log", "factors": 2},
    "top": {"filter": "predict.top", "from": {"model": "fit"}},
    "save": {"filter": "write.table", "from": "top", "path": "top.csv"},
    "spare": {"filter": "write.model", "from": "fit", "when": "false"},
}

ENGINES = {
    "mpirun": "",
    "srun": "",
    "scontrol": "echo a; echo b; echo c",
    "sinfo": "echo 64 9000 c big; [ $# -gt 3 ] || printf '6 9000 %s all*\\n' a b",
}
START_JOINER = 'while [ "$2" != join ]; do shift; done; JOINER=$$ exec "$@"'


@pytest.fixture
def place(sluice, monkeypatch):
    for name, script in ENGINES.items():
        sluice.write(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(sluice.folder / "bin"))
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    sluice.pipeline(STAGES)

    def call(command, placement, *words, **how):
        sluice.write("p.yaml", placement if isinstance(placement, str) else json.dumps(placement))
        return sluice(command, "pipeline.yaml", "--placement", "p.yaml", *words, **how)

    return call


@pytest.mark.parametrize(
    ("placement", "complaint"),
    [
        ("stages:\n  fti: {}", "p.yaml:2:3: unknown stage 'fti'; did you mean 'fit'?"),
        (
            "stages: {fit: {treads: 2}}",
            "p.yaml:1:16: unknown key 'treads'; did you mean 'threads'?",
        ),
        ("defaults: {threads: 0}", "p.yaml:1:21: threads"),
        ("defaults: {memory: 4000}", "p.yaml:1:20: memory: write a size"),
        ("defaults: {by_hand: true}", "name each stage"),
        ('slurm: {account: "a\\nb"}', "p.yaml:1:18: a line break"),
        ("slurm: [a]", "'slurm' must be a map"),
        ("stages: {fit: {ranks: 2}}", "p.yaml:1:23: an engine starts ranks"),
        ("stages: {top: {ranks: 2}}", "predict.top cannot use ranks"),
        ("stages: {save: {replicas: 2}}", "p.yaml:1:27: write.table cannot have replicas"),
        ("stages: {fit: {ranks: 2, replicas: 2}}", "replicas or ranks, not both"),
        ("stages: {top: {by_hand: true, replicas: 2}}", "by hand is one process"),
        ("stages: {save: {by_hand: yes}}", "cannot be started by hand"),
        ("stages: {fit: {here: true, hosts: a}}", "p.yaml:1:35: `hosts` is for a stage that an"),
        ("address: head:5555", "p.yaml:1:10: address: write a host name or an IPv4 address"),
        ("address: fd00::1", "an IPv4 address"),
        ("address: 0.0.0.0", "by which the other hosts reach this one"),
    ],
)
def test_a_mistake_is_named_with_its_place(place, placement, complaint):
    assert complaint in place("check", placement, status=2).stderr


@pytest.mark.parametrize("word", ["false", "no", "False"])
def test_by_hand_takes_a_denial_for_no_host(place, word):
    place("run", f"{{join_patience: 1, stages: {{log: {{by_hand: {word}}}}}}}")


@pytest.mark.parametrize("flags", [(), ("--sbatch",)])
def test_a_wrong_output_is_refused_before_slurm_is_asked(place, flags):
    said = place("run", "", "--on", "slurm", "--out", "pipeline.yaml/out", *flags, status=2).stderr
    assert "cannot write" in said


def test_an_engine_that_ends_early_is_quoted(place, sluice):
    sluice.write("bin/mpirun", "#!/bin/sh\nprintf -- '-----\\nno way in\\r\\nguesses\\n'; exit 9")
    said = place("run", "address: 127.0.0.1", "--on", "mpi", status=1).stderr
    assert said.endswith("mpirun ended with status 9 before the stage joined; it said: no way in\n")


def test_a_library_that_a_host_lacks_is_named(place, sluice):
    line = f"{sluice.binary}: error while loading shared libraries: libzmq.so.5"
    sluice.write("bin/mpirun", f"#!/bin/sh\necho '{line}'; exit 127")
    said = place("run", "address: 127.0.0.1", "--on", "mpi", status=1).stderr
    assert said.endswith(f"it said: {line}\n")


def test_threads_and_replicas_need_no_engine(place, sluice):
    placement = {"defaults": {"replicas": 2, "ranks": 2, "threads": 3}}
    placement["stages"] = {"fit": {"threads": 2}, "spare": {"threads": 1}}
    place("run", placement, "--threads", 1, "--out", "out")
    stages = sluice.record()["stages"]
    assert [stage.get("threads", 1) for stage in stages.values()] == [1, 2, 1, 1]
    assert [len(stage.get("members", [0])) for stage in stages.values()] == [1, 1, 3, 1]


@pytest.mark.parametrize(("engine", "program"), [("slurm", "srun"), ("mpi", "mpirun")])
def test_a_missing_engine_is_named(place, sluice, engine, program):
    (sluice.folder / "bin" / program).unlink()
    assert f"{program} is not on the PATH" in place("run", "", "--on", engine, status=2).stderr


@pytest.mark.parametrize(
    ("hosts", "complaint"),
    [
        (
            "\ufeffa slots=2 # small\r\n\r\nme@b\tslots=1\r\n",
            "a has 2 processors\n  me@b has 1 processor\n",
        ),
        ("a\na\nb max_slots=1", "a has 2 processors\n  b has 1 processor\n"),
        ("a\nb slot=2", "hosts:2: unknown setting 'slot'; did you mean 'slots'?"),
        ("a slots=0", "hosts:1: expected slots=N"),
        ("-oProxyCommand=x", "hosts:1: expected a host"),
        ("# none", "hosts names no host"),
    ],
    ids=["windows", "repeated", "key", "count", "flag", "empty"],
)
def test_a_hostfile_is_read_as_mpirun_reads_it(place, sluice, hosts, complaint):
    words = ("--on", "mpi", "--hostfile", sluice.write("hosts", hosts))
    assert complaint in place("check", "defaults: {threads: 3}", *words, status=2).stderr


def test_at_most_eight_stages_log_in_at_once(place, sluice):
    """None gets in until eight have called."""
    login = """echo call >> logins
        while [ $(/bin/grep -c call logins) -lt 8 ]; do /bin/sleep 0.05; done
        echo in >> logins"""
    sluice.write("bin/mpirun", f"#!/bin/sh\n{login}\n{START_JOINER}\n")
    sluice.pipeline({f"s{n}": STAGES["log"] for n in range(10)})
    hosts = sluice.write("hosts", "a")
    place("run", "address: 127.0.0.1", "--on", "mpi", "--hostfile", hosts, "--threads", 1)
    steps = [1 if word == "call" else -1 for word in (sluice.folder / "logins").read_text().split()]
    assert max(accumulate(steps)) == 8


def test_an_allocation_is_filled_to_the_last_processor(place, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    monkeypatch.setenv("SLURM_JOB_NODELIST", "[a-c]")
    monkeypatch.setenv("SLURM_JOB_CPUS_PER_NODE", "6(x2),1")
    # Only 3 + 3 beside 2 + 2 + 2 will do, which spreading the stages evenly does not find.
    stages = {"log": {"threads": 3}, "fit": {"threads": 3}, "top": {"threads": 2, "replicas": 3}}
    place("check", {"stages": stages | {"save": {"threads": 1}}}, "--on", "slurm")
    said = place("check", {"stages": stages | {"save": {"threads": 2}}}, "--on=slurm", status=2)
    assert "'top' needs 3 times 2 processors" in said.stderr


@pytest.mark.parametrize(
    ("placement", "asked"),
    [
        ("", "--nodes=1-2 --mincpus=6"),
        (
            "slurm: {partition: big, time: 1:30:00}",
            "--nodes=1 --mincpus=8 --partition=big --time=1:30:00",
        ),
        ("defaults: {threads: 1, memory: 1GB}", "--nodes=1 --mincpus=4 --mem=3815M"),
        ("defaults: {threads: 2, memory: 1GB}", "--nodes=2 --mincpus=4 --mem=1908M"),
        ("stages: {fit: {hosts: b, threads: 1}}", "--nodes=1 --nodelist=b --mincpus=6"),
    ],
    ids=["nothing", "settings", "one node", "two nodes", "named"],
)
def test_slurm_is_asked_for_what_the_stages_need(place, placement, asked):
    script = place("run", placement, "--on", "slurm", "--sbatch").stdout
    flags = [line.split()[1] for line in script.splitlines() if line.startswith("#SBATCH")]
    assert flags == ["--job-name=pipeline", *asked.split()]


@pytest.mark.parametrize(("replicas", "processors"), [(2, 4), (5, 6)])
def test_replicas_on_one_node_get_processors_of_their_own(place, replicas, processors):
    placement = {"stages": {"top": {"replicas": replicas, "memory": "100MB"}}}
    script = place("run", placement, "--on", "slurm", "--sbatch", "--threads", 2).stdout
    assert f"--nodes=1\n#SBATCH --mincpus={processors}\n" in script


JUDGED = {
    "log": STAGES["log"],
    "split": {"filter": "clean.split", "from": "log"},
    "fit": {"filter": "train.popular", "from": "split.train"},
    "top": {"filter": "predict.top", "from": {"model": "fit", "users": "split.test"}},
    "quality": {"filter": "evaluate.ranking", "from": {"ranked": "top", "truth": "split.test"}},
}


@pytest.mark.parametrize(
    ("words", "processors"),
    [(("run",), 5), (("sweep",), 6), (("compare", "--try", "fit.filter=train.ials"), 6)],
    ids=["run", "sweep", "compare"],
)
def test_slurm_is_asked_for_enough_for_every_trial(place, sluice, words, processors):
    """Only ials takes the ranks."""
    sluice.pipeline(JUDGED, sweep={"space": {"fit.filter": ["train.popular", "train.ials"]}})
    placement = {"slurm": {"partition": "big"}, "defaults": {"threads": 1, "ranks": 2}}
    script = place(words[0], placement, *words[1:], "--on", "slurm", "--sbatch").stdout
    assert f"--mincpus={processors}\n" in script


@pytest.mark.parametrize(
    ("deed", "replicas", "message"),
    [("exit 3", 1, None), ("kill -9 $JOINER", 1, "trial 2: "), ("kill -9 $PPID", 2, "trial 2: ")],
    ids=["failure", "lost", "killed"],
)
def test_a_fault_ends_a_sweep_and_a_trial_s_own_failure_does_not(
    place, sluice, deed, replicas, message
):
    """The engine starts one stage, whose name looks like a flag."""
    sluice.write("bin/mpirun", f"#!/bin/sh\n{START_JOINER}\n")
    script = f"if [ $0 = b ]; then {deed}; fi; exec /bin/cat"
    step = {"filter": "command", "from": "split.train", "run": ["/bin/sh", "-c", script, "${w}"]}
    stages = JUDGED | {"-h": step, "fit": JUDGED["fit"] | {"from": "-h"}}
    sluice.pipeline(stages, params={"w": "a"}, sweep={"space": {"w": ["a", "b"]}})
    placement = {"address": "127.0.0.1", "defaults": {"here": True}}
    placement["stages"] = {"-h": {"here": False}}
    words = ("--on", "mpi", "--replicas", replicas, "--threads", 1, "--out", "out")
    said = place("sweep", placement, *words, status=int(bool(message))).stderr
    assert (message or "trial 2 of 2: w=b: failed: stage '-h'") in said
    assert sluice.out.exists() == (not message)


def test_a_script_gives_the_shell_the_same_words(place, sluice):
    odd = 'it\'s $HOME `id` \\ "x"\n#SBATCH *'
    script = place("run", "", "--on", "slurm", "--sbatch", "--out", odd).stdout
    assert script.count("\n#SBATCH") == 3
    shown = script.replace("\nexec ", "\nprintf '%s\\0' ")
    words = subprocess.check_output(["/bin/sh", "-c", shown], text=True).split("\0")
    assert words[1:] == [
        "run",
        "pipeline.yaml",
        "--placement",
        "p.yaml",
        "--on",
        "slurm",
        "--out",
        odd,
        "",
    ]
