#!/bin/sh
# usage: packages.sh check|install build|boosting|map|test|lint|fuzz|robustness|bench|browser|cluster|deb|bare...
#
# Names what is missing for each purpose. `install` then gets it with apt, where there is apt.
set -eu

PYTHON=${PYTHON:-/usr/bin/python3}
missing=

need() {
    package=$1
    shift
    "$@" >/dev/null 2>&1 || missing="$missing $package"
}

has_msgpack() {
    pkg-config --exists msgpack-c || pkg-config --exists msgpack
}

# With apt, ask for the OpenMP flavour by name: the pthread one fights the models' own threads.
has_openblas() {
    if command -v dpkg-query; then
        dpkg-query -W -f '${Status}' libopenblas-openmp-dev | grep 'ok installed'
    else
        pkg-config --exists openblas
    fi
}

for_build() {
    need build-essential sh -c "echo '#include <stdio.h>' | ${CC:-cc} -E -"
    need make command -v make
    need pkg-config command -v pkg-config
    need libzmq3-dev pkg-config --exists libzmq
    need libmsgpack-dev has_msgpack
    need libyaml-dev pkg-config --exists yaml-0.1
    need libopenblas-openmp-dev has_openblas
    need liblapacke-dev sh -c "echo '#include <lapack.h>' | ${CC:-cc} \$(pkg-config --cflags openblas) -E -"
    need zlib1g-dev pkg-config --exists zlib
    need libzstd-dev pkg-config --exists libzstd
    need libutf8proc-dev pkg-config --exists libutf8proc
    need libjansson-dev pkg-config --exists jansson
    need libxxhash-dev pkg-config --exists libxxhash
    need libmicrohttpd-dev pkg-config --exists libmicrohttpd
    need libsqlite3-dev pkg-config --exists sqlite3
    need libsodium-dev pkg-config --exists libsodium
    need libturbojpeg0-dev pkg-config --exists libturbojpeg
    need libspng-dev pkg-config --exists spng
}

# Not needed to build: the stage that fits boosted trees opens the library itself.
for_boosting() {
    need libxgboost0 sh -c '/sbin/ldconfig -p | grep libxgboost.so'
}

# Not needed to build: the server reads Leaflet when it starts, and a script invents the demo's places.
for_map() {
    need libjs-leaflet test -r /usr/share/javascript/leaflet/leaflet.css
    need python3 command -v "$PYTHON"
}

for_test() {
    need libcriterion-dev pkg-config --exists criterion
    need zstd command -v zstd
    need curl command -v curl
    need python3-pytest-xdist "$PYTHON" -c 'import xdist'
    for module in pytest numpy zmq msgpack yaml jsonschema; do
        need "python3-$module" "$PYTHON" -c "import $module"
    done
}

# The tests start these daemons themselves, in namespaces of their own.
for_cluster() {
    need slurmctld test -x /usr/sbin/slurmctld
    need slurmd test -x /usr/sbin/slurmd
    need slurm-client command -v srun
    need munge test -x /usr/sbin/munged
    need openmpi-bin command -v mpirun
    need libopenmpi-dev pkg-config --exists ompi
    need libpmix-dev pkg-config --exists pmix
    need openssh-server test -x /usr/sbin/sshd
    need openssh-client command -v ssh
    need iproute2 sh -c 'PATH=$PATH:/usr/sbin:/sbin command -v ip'
}

for_lint() {
    need clang-format command -v clang-format
    need clang-tidy command -v clang-tidy
    need libomp-dev sh -c 'ls /usr/lib/llvm-*/lib/clang/*/include/omp.h'
    need python3-venv "$PYTHON" -c 'import ensurepip'
}

for_robustness() {
    need strace command -v strace
}

for_fuzz() {
    need clang command -v clang
    need libclang-rt-dev sh -c 'ls "$(clang -print-runtime-dir)"/libclang_rt.fuzzer*.a'
    need libomp-dev sh -c 'echo "#include <omp.h>" | clang -fopenmp -E -'
}

# Only Debian packages it: on Ubuntu it is a snap, and the tests of pages skip.
for_browser() {
    if grep -qs '^ID=debian' /etc/os-release; then
        need chromium command -v chromium
    fi
}

for_bench() {
    need wrk command -v wrk
    need g++ command -v g++
    need python3-dev "$PYTHON-config" --includes
    need python3-venv "$PYTHON" -c 'import ensurepip'
}

for_deb() {
    need debhelper command -v dh
    need lintian command -v lintian
}

for_bare() {
    need debootstrap test -x /usr/sbin/debootstrap
    need git command -v git
}

action=$1
shift
for purpose; do
    "for_$purpose"
done
[ -n "$missing" ] || exit 0

echo "Missing packages, by their Debian names:$missing" >&2
if ! command -v apt-get >/dev/null; then
    echo "Install their equivalents on this system, and run make again." >&2
    exit 1
fi
sudo=
[ "$(id -u)" -eq 0 ] || sudo=sudo
if [ "$action" = check ]; then
    echo "'make run' installs them, or run: ${sudo:+sudo }apt-get install$missing" >&2
    exit 1
fi
if [ -n "$sudo" ] && ! command -v sudo >/dev/null; then
    echo "There is no sudo here. As root, run: apt-get install$missing" >&2
    exit 1
fi
# Debian starts a server as it installs it, and again at each boot. These are only for the tests.
for package in $missing; do
    case $package in
    slurmctld | slurmd | munge) services="${services:-} $package" ;;
    openssh-server) services="${services:-} ssh" ;;
    esac
done
policy=/usr/sbin/policy-rc.d
if [ -n "${services:-}" ] && [ ! -e $policy ]; then
    trap '$sudo rm -f $policy' EXIT
    trap 'exit 1' HUP INT TERM
    printf '#!/bin/sh\nexit 101\n' | $sudo install -m 755 /dev/stdin $policy
fi
# One broken source fails the update, though the others may hold all that is needed.
$sudo apt-get update -qq || true
# shellcheck disable=SC2086 # one word per package
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
for service in ${services:-}; do
    $sudo update-rc.d "$service" disable || true
    [ "$service" != ssh ] || $sudo systemctl disable --quiet ssh.socket 2>/dev/null || true
done
