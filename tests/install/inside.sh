#!/bin/bash
# usage: inside.sh STEP
#
# What bare.sh runs in the bare system: `prepare` as root, and the rest as an ordinary user.
set -euo pipefail

get() {
    sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" 2>&1 |
        cat >>~/apt.log || { tail ~/apt.log && exit 1; }
}

# says TEXT COMMAND...
says() {
    local printed
    if ! printed=$("${@:2}" 2>&1) || ! grep -qF -- "$1" <<<"$printed"; then
        printf '%s\nfailed, or did not say "%s": %s\n' "$printed" "$1" "${*:2}"
        exit 1
    fi
    echo "ok: ${2} ${3:0:40}"
}

# shown LANGUAGE: the first such block of the installed page on extending.
shown() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`\$/q;/^\`\`\`/!p}" "$prefix/share/doc/sluice/docs/extending.md"
}

main_job() {
    cd "$(mktemp -d)"
    says "$prefix/bin/sluice" command -v sluice
    says ndcg@10 sluice run tour
    sluice tap tour log --set rows=20000 >mine.csv
    says user,rank,item,score sluice recommend mine.csv
    says "wrote pipeline.yaml" sluice init mine.csv
    says ndcg@10 sluice run pipeline.yaml
}

serves() {
    says "at http://127.0.0.1" timeout --preserve-status 10 sluice run demo --set port=0
}

# keeps_high_ratings PATH
keeps_high_ratings() {
    echo "{extends: tour, stages: {high: {filter: $1, from: log, least: 5}}}" >high.yaml
    sluice tap high.yaml high --set rows=2000 >high.csv
    [ "$(cut -d, -f3 high.csv | sort -u | xargs)" = "5 rating" ]
    echo "ok: $1"
}

c_filter() {
    shown c >liked.c
    # shellcheck disable=SC2046 # as the page has it
    cc -O2 liked.c $(pkg-config --cflags --libs sluice) -o liked
    keeps_high_ratings ./liked
}

step_prepare() {
    useradd --create-home --shell /bin/bash ordinary
    echo "ordinary ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/ordinary
    echo "Defaults !fqdn, !use_pty" >>/etc/sudoers.d/ordinary
    apt-get update -qq
}

# Each part comes before the packages that only a later one needs, so that none leans on them.
step_package() {
    prefix=/usr
    get --no-install-recommends /srv/sluice_*.deb
    says openblas-openmp ldd /usr/bin/sluice
    main_job
    serves

    get sluice-
    get /srv/sluice_*.deb
    shown python >liked.py
    keeps_high_ratings ./liked.py

    get --no-install-recommends man-db bash-completion zsh fish
    says "sluice recommend FILE" man sluice
    # shellcheck disable=SC2016 # for the inner shell
    says recommend bash -c '. /usr/share/bash-completion/bash_completion; __load_completion sluice
        COMP_LINE="sluice rec" COMP_POINT=10; _sluice sluice rec; echo "${COMPREPLY[@]}"'
    # shellcheck disable=SC2016 # likewise
    says _sluice zsh -c 'autoload compinit; compinit; echo $_comps[sluice]'
    says tour fish -c 'complete --do-complete "sluice run to"'

    get /srv/libsluice-dev_*.deb
    c_filter
    get --purge sluice- libsluice-dev-
    [ ! -e /usr/share/sluice ]
}

step_run() {
    get --no-install-recommends git make
    sudo chown -R ordinary /srv/sluice.git
    git clone --quiet file:///srv/sluice.git ~/sluice
    cd ~/sluice
    make run 2>&1 | tee ~/run.log | grep -v '^cc \|^Selecting\|^Preparing\|^Unpacking\|^Setting up'
    says ndcg@10 cat ~/run.log
}

step_test() {
    cd ~/sluice
    make test
}

step_install() {
    prefix=/usr/local
    sudo make -C ~/sluice install
    # Out of the way, so that nothing can be found there.
    mv ~/sluice ~/aside
    trap 'mv ~/aside ~/sluice' EXIT
    main_job
    c_filter
    sudo make -C ~/aside uninstall
    [ -z "$(find /usr/local -name '*sluice*')" ]
}

"step_$1"
