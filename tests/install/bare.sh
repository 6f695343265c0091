#!/bin/bash
# usage: bare.sh FOLDER STEP...
#
# Installs and uses Sluice in a bare system, made under FOLDER by debootstrap, so that no step of
# the installation can hide in what this machine happens to have. docs/install.md lists the steps.
# DEBS names the folder with the packages, for the step `package`.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
mkdir -p "$1/downloads/partial"
folder=$(realpath "$1")
shift
root=$folder/root
release=$(. /etc/os-release && echo "$VERSION_CODENAME")
base=$folder/$release.tar

# What is mounted in here is seen by nothing else, and goes when the command and its children do.
apart() {
    unshare --mount --propagation private --pid --fork --kill-child "$@"
}

remove_root() {
    if [ -L "$root" ] || findmnt --list --noheadings --output TARGET | grep -F "$root"; then
        echo "$root is a link or has something mounted in it, so it is left alone" >&2
        exit 1
    fi
    rm -rf --one-file-system "$root"
}

mirror() {
    # shellcheck disable=SC2016 # apt fills it in
    apt-get indextargets --format '$(REPO_URI)' "Release: $release" "Component: main" | sed -n 1p
}

make_base() {
    local from
    from=$(mirror)
    [ -n "$from" ] || { echo "apt knows no mirror of $release; run apt-get update" >&2; exit 1; }
    remove_root
    apart debootstrap --variant=minbase --include=sudo --cache-dir="$folder/downloads" \
        "$release" "$root" "$from" >"$folder/debootstrap.log" ||
        { tail "$folder/debootstrap.log" >&2; exit 1; }
    tar -C "$root" -cf "$base.part" .
    mv "$base.part" "$base"
}

# Runs a step of inside.sh in the root.
inside() {
    # shellcheck disable=SC2016 # for the inner shell
    apart sh -ec '
        mount -t proc proc "$1/proc"
        mount -t tmpfs tmpfs "$1/dev/shm"
        mount -t devpts -o newinstance,ptmxmode=666,gid=5,mode=620 devpts "$1/dev/pts"
        mount --bind "$2" "$1/var/cache/apt/archives"
        exec env -i PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 chroot "$1" $3 /srv/inside.sh "$4"' \
        - "$root" "$folder/downloads" "$1" "$2" </dev/null
}

as_user() {
    inside "runuser --login ordinary --" "$1"
}

fresh_root() {
    [ -f "$base" ] || make_base
    remove_root
    mkdir "$root"
    tar -C "$root" -xf "$base"
    # The root reaches the mirror as this machine does.
    cp --remove-destination /etc/resolv.conf /etc/hosts "$root/etc"
    apt-config dump Acquire::http Acquire::https Acquire::Check-Valid-Until Acquire::Check-Date \
        >"$root/etc/apt/apt.conf.d/50mirror"
    echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/quick"
    install -m 755 "$here/inside.sh" "$root/srv"
    inside "" prepare
}

step_base() {
    make_base
}

step_package() {
    fresh_root
    install -m 644 "${DEBS:?}"/*.deb "$root/srv"
    as_user package
}

step_run() {
    fresh_root
    git -c safe.directory='*' clone --quiet --bare --no-local "$here/../.." "$root/srv/sluice.git"
    as_user run
}

in_the_clone() {
    [ -d "$root/home/ordinary/sluice" ] || step_run
    as_user "$1"
}

step_test() {
    in_the_clone test
}

step_install() {
    in_the_clone install
}

step_clean() {
    remove_root
}

[ "$(id -u)" -eq 0 ] || { echo "a bare root can be made only by root" >&2; exit 1; }
for step; do
    [ "$(type -t "step_$step")" = function ] || { echo "unknown step '$step'" >&2; exit 2; }
done
for step; do
    SECONDS=0
    "step_$step"
    echo "== the step '$step' passed, in $SECONDS s"
done
