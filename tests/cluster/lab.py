"""A throw-away cluster on this machine: a head and three nodes, with Slurm and with ssh.

Each host has its own network, host name and mounts. The networks are named after the lab and have
no route out, so labs can run side by side and the machine's own network is not changed.
All files are shared, except each host's own `lab.local`, which is its TMPDIR.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from waiting import send, wait_until

HEAD = "head"
NODES = ("node1", "node2", "node3")
ADDRESSES = {HEAD: "10.77.0.254"} | {node: f"10.77.0.{node[-1]}" for node in NODES}
PROCESSORS = 4
IP = shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin")
NOBODY = "02:00:00:00:00:ff"
# A step's daemon may outlast its job by over a minute, calling a node that was lost in MPI_Init.
SLURMS_OWN = re.compile("slurmscriptd|^slurmstepd:")

SLURM = """\
ClusterName=lab
SlurmctldHost=head
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/local/spool
TmpFS={folder}/local
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=250
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
ReturnToService=2
KillWait=2
GresTypes=gpu
NodeName=node[1-3] CPUs={processors} RealMemory=4000 Gres=gpu:1 State=UNKNOWN
PartitionName=all Nodes=ALL Default=YES MaxTime=INFINITE State=UP
PartitionName=small Nodes=node3 MaxTime=INFINITE State=UP
"""

SSHD = """\
HostKey {folder}/ssh_key
AuthorizedKeysFile {folder}/ssh_key.pub
PasswordAuthentication no
StrictModes no
PidFile none
SetEnv TMPDIR={folder}/local HOME={folder}/local
"""

SSH = """\
IdentityFile {folder}/ssh_key
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile {folder}/known_hosts
KexAlgorithms curve25519-sha256
"""

# The host lasts until its standard input closes.
HOST = """
set -e
hostname "$1"
mount --bind "$2/hosts" /etc/hosts
mount --bind "$2/ssh_config" /etc/ssh/ssh_config
for private in /run /dev/shm "$2/local"; do mount -t tmpfs -o mode=755 none "$private"; done
mkdir /run/sshd "$2/local/spool"
ip link set lo up
echo ready
exec cat
"""


def words_of(process):
    """Empty once it has ended."""
    with suppress(OSError):
        return Path(f"/proc/{process}/cmdline").read_text(errors="replace").split("\0")[:-1]
    return []


def hardware_address(host):
    return f"02:00:00:00:00:{int(ADDRESSES[host].rpartition('.')[2]):02x}"


def neighbour(near, far, reached=True):
    """Without such a fixed entry, whether a cut gave silence or an error would depend on the age of
    the kernel's own, and so on the tests before."""
    card = "switch" if near == HEAD else "eth0"
    address = hardware_address(far) if reached else NOBODY
    return f"neigh replace {ADDRESSES[far]} lladdr {address} dev {card} nud permanent"


class Lab:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="sluice-lab-", dir="/tmp"))
        self.local = self.folder / "local"
        self.hostfile = self.folder / "hostfile"
        self.variables = {
            "PATH": f"{os.environ['PATH']}:/usr/sbin",
            "SLURM_CONF": str(self.folder / "slurm.conf"),
            "TMPDIR": str(self.local),
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        }
        self.networks = []
        self.holders = {}
        self.daemons = {host: [] for host in ADDRESSES}

    def __enter__(self):
        try:
            self.write_settings()
            self.connect_hosts()
            self.start_head()
            for node in NODES:
                self.start_node(node)
            self.await_nodes()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for host, holder in self.holders.items():
            self.kill_all(host)
            holder.communicate()
        for network in self.networks:
            subprocess.run([IP, "netns", "delete", network], check=False)
        shutil.rmtree(self.folder)

    def write_settings(self):
        folder = self.folder
        folder.chmod(0o755)
        self.local.mkdir()
        subprocess.run(
            ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "ssh_key"], check=True
        )
        subprocess.run(["/usr/sbin/mungekey", "-c", "-k", folder / "munge.key"], check=True)
        files = {
            "hosts": "127.0.0.1 localhost\n" + "".join(f"{a} {h}\n" for h, a in ADDRESSES.items()),
            "hostfile": "".join(f"{node} slots={PROCESSORS}\n" for node in NODES),
            "known_hosts": "* " + (folder / "ssh_key.pub").read_text(),
            "slurm.conf": SLURM.format(folder=folder, processors=PROCESSORS),
            "gres.conf": "Name=gpu File=/dev/zero\n",
            # Naming a plugin keeps slurmd from looking for control groups, which nothing here uses.
            "cgroup.conf": "CgroupPlugin=cgroup/v1\n",
            "sshd_config": SSHD.format(folder=folder),
            "ssh_config": SSH.format(folder=folder),
        }
        for name, text in files.items():
            (folder / name).write_text(text)

    def connect_hosts(self):
        for host in ADDRESSES:
            network = f"{self.folder.name}-{host}"
            subprocess.run([IP, "netns", "add", network], check=True)
            self.networks.append(network)
            enter = ["nsenter", f"--net=/run/netns/{network}", "unshare", "--uts", "--mount"]
            self.holders[host] = subprocess.Popen(
                [*enter, "sh", "-c", HOST, "sh", host, self.folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
            if self.holders[host].stdout.readline() != b"ready\n":
                self.holders.pop(host).communicate()
                raise RuntimeError("cannot make namespaces; the cluster tests need a real root")
        self.ip(HEAD, f"link add switch address {hardware_address(HEAD)} type bridge")
        self.ip(HEAD, f"addr add {ADDRESSES[HEAD]}/24 dev switch", "link set switch up")
        for node in NODES:
            wire = f"link add {node} type veth peer name eth0 netns {self.holders[node].pid}"
            self.ip(HEAD, wire, f"link set {node} master switch up")
            card = f"link set eth0 address {hardware_address(node)} up"
            self.ip(node, f"addr add {ADDRESSES[node]}/24 dev eth0", card)
        for host in ADDRESSES:
            self.ip(host, *(neighbour(host, other) for other in ADDRESSES if other != host))

    def start_daemon(self, host, *words):
        with (self.folder / f"{host}.log").open("a") as log:
            command = ("setpriv", "--pdeathsig", "KILL", *words)
            self.daemons[host].append(self.start(*command, host=host, stdout=log, stderr=log))

    def start_head(self):
        files = [f"--{name}-file=/run/munge.{name}" for name in ("pid", "seed")]
        key, socket = self.folder / "munge.key", self.folder / "munge"
        self.start_daemon(HEAD, "munged", "-F", f"--key-file={key}", f"--socket={socket}", *files)
        wait_until(socket.exists, what="munged")
        self.start_daemon(HEAD, "slurmctld", "-D", "-c")

    def start_node(self, node):
        self.start_daemon(node, "slurmd", "-D", "-c")
        self.start_daemon(node, "/usr/sbin/sshd", "-D", "-e", "-f", self.folder / "sshd_config")
        wait_until(lambda: self.run("ss", "-Hlt4", "sport = 22", host=node).stdout, what="sshd")

    def await_nodes(self):
        """sinfo would pass while they are dead."""
        self.run("srun", f"--nodes={len(NODES)}", "true", timeout=90)

    def start(self, *words, host=HEAD, cwd="/", **how):
        """As subprocess.Popen; the process is the command itself, so it can be signalled."""
        environment = {name: value for name, value in os.environ.items() if "SLURM" not in name}
        enter = ["nsenter", f"--target={self.holders[host].pid}", "--net", "--uts", "--mount"]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [*enter, "env", f"--chdir={cwd}", *map(str, words)],
            env=environment | self.variables,
            text=True,
            errors="replace",
            start_new_session=True,
            **pipes | how,
        )

    def run(self, *words, status=0, stdin="", timeout=120, **how):
        """Gives the finished process, after checking its exit status unless that is None."""
        process = self.start(*words, stdin=subprocess.PIPE, **how)
        try:
            out, errors = process.communicate(stdin, timeout)
        finally:
            process.kill()
        assert status in (None, process.returncode), f"exit {process.returncode}\n{errors}"
        return subprocess.CompletedProcess(words, process.returncode, out, errors)

    def ip(self, host, *commands):
        self.run("ip", "-batch", "-", host=host, stdin="\n".join(commands) + "\n")

    def processes(self, host):
        """The ids of all that run there, but for the one that holds the host."""
        holder = self.holders[host].pid
        network = os.readlink(f"/proc/{holder}/ns/net")
        found = []
        for process in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError):
                if os.readlink(f"/proc/{process}/ns/net") == network and int(process) != holder:
                    found.append(int(process))
        return found

    def members(self, stage=None):
        """(host, id of `sluice join`, id of its stage's process) for each that is at work."""
        found = []
        for host in ADDRESSES:
            for process in self.processes(host):
                if words_of(process)[1:2] == ["stage"]:
                    with suppress(OSError):
                        stat = Path(f"/proc/{process}/stat").read_text()
                        parent = int(stat.rpartition(")")[2].split()[1])
                        words = words_of(parent)
                        if words[1:2] == ["join"] and stage in (None, words[-1]):
                            found.append((host, parent, process))
        return found

    def jobs(self):
        return self.run("squeue", "--noheader", "--format=%i %T").stdout.splitlines()

    def leftovers(self):
        """The jobs that Slurm has not been told to end, and the processes that are not its own."""
        found = [job for job in self.jobs() if not job.endswith("COMPLETING")]
        for host, daemons in self.daemons.items():
            for process in set(self.processes(host)) - {daemon.pid for daemon in daemons}:
                words = " ".join(words_of(process))
                if words and not SLURMS_OWN.search(words):
                    found.append(f"{host}: {words}")
        return found

    def await_quiet(self, seconds=30):
        with suppress(AssertionError):
            wait_until(lambda: not self.leftovers(), seconds, pause=0.1)
        assert not (left := self.leftovers()), f"left behind: {left}"
        wait_until(lambda: not self.jobs(), 180, "Slurm to free the nodes", pause=0.1)

    def kill_all(self, host):
        while processes := self.processes(host):
            send(processes, signal.SIGKILL)
            time.sleep(0.01)
        while self.daemons[host]:
            self.daemons[host].pop().wait()

    @contextmanager
    def cut(self, node, other=None):
        """Packets vanish between the node and `other`, or else all hosts."""
        pairs = [(node, other), (other, node)] if other else []
        for near, far in pairs:
            self.ip(near, neighbour(near, far, reached=False))
        if not other:
            self.ip(HEAD, f"link set {node} nomaster")
        try:
            yield
        finally:
            for near, far in pairs:
                self.ip(near, neighbour(near, far))
            if not other:
                self.ip(HEAD, f"link set {node} master switch")

    @contextmanager
    def lost(self, node):
        """The node loses its power, without a word to anyone; afterwards it starts again."""
        try:
            with self.cut(node):
                self.kill_all(node)
                yield
        finally:
            self.start_node(node)
        self.await_quiet()
        self.await_nodes()

    def flags(self, engine):
        """What makes `sluice run` use this lab."""
        return ("--on", engine, *(("--hostfile", self.hostfile) if engine == "mpi" else ()))

    def runs(self, sluice, engine):
        return Runs(self, sluice, engine)


class Runs:
    """Runs maps of stages on one engine, in the folder of a test's `sluice`."""

    def __init__(self, lab, sluice, engine):
        self.lab, self.sluice, self.engine = lab, sluice, engine

    def command(self, stages, *words, placement=None, cache=False):
        sluice = self.sluice
        flags = [*self.lab.flags(self.engine), *words, *([] if cache else ["--no-cache"])]
        if placement is not None:
            flags += ["--placement", sluice.write("placement.yaml", json.dumps(placement))]
        return sluice.binary, "run", sluice.pipeline(stages), "--out", sluice.out, *flags

    def start(self, stages, *words, **what):
        return self.lab.start(*self.command(stages, *words, **what), cwd=self.sluice.folder)

    def run(self, stages, *words, status=0, stdin="", **what):
        command = self.command(stages, *words, **what)
        return self.lab.run(*command, cwd=self.sluice.folder, status=status, stdin=stdin)
