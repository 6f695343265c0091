"""The lab is what the other tests take it for."""

import pytest
from lab import NODES


def test_both_engines_reach_three_hosts(lab):
    by_slurm = lab.run("srun", "--nodes=3", "hostname")
    by_mpi = lab.run("mpirun", "--host", ",".join(NODES), "hostname")
    assert sorted(by_slurm.stdout.split()) == sorted(by_mpi.stdout.split()) == list(NODES)


@pytest.mark.parametrize(("other", "reached"), [(None, []), ("node2", ["head", "node3"])])
def test_a_cut_parts_only_the_hosts_that_it_names(lab, other, reached):
    def reaches(host):
        port = 6817 if host == "head" else 22
        knock = (
            "timeout",
            30 if host in reached else 0.5,
            "bash",
            "-c",
            f": </dev/tcp/{host}/{port}",
        )
        return lab.run(*knock, host="node1", status=None).returncode == 0

    with lab.cut("node1", other):
        assert list(filter(reaches, ["head", "node2", "node3"])) == reached
