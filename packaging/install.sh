#!/bin/sh
# usage: install.sh install|uninstall
#
# Run by make, from the top of the sources, with its variables in the environment. One list of
# files serves both ways, so that `uninstall` removes those and nothing else.
set -eu
umask 022

action=$1
case $PREFIX in
/*) ;;
*) echo "PREFIX must start with a slash, and is '$PREFIX'" >&2 && exit 2 ;;
esac
top=$DESTDIR$PREFIX

# copy MODE SOURCE TARGET
copy() {
    [ "$action" = install ] || { rm -f "$3" && return; }
    install -D -m "$1" "$2" "$3"
}

# copy_under FOLDER SOURCE...: the folder is Sluice's own.
copy_under() {
    under=$1
    shift
    if [ "$action" = install ]; then
        mkdir -p "$under"
        cp --parents --remove-destination "$@" "$under"
        (cd "$under" && chmod u=rwX,go=rX "$@" && find . -type d -exec chmod go+rX {} +)
    elif [ -d "$under" ]; then
        (cd "$under" && rm -f "$@")
        find "$under" -type d -empty -delete
    fi
}

# generate TARGET COMMAND...
generate() {
    target=$1
    shift
    [ "$action" = install ] || { rm -f "$target" && return; }
    mkdir -p "${target%/*}"
    "$@" >"$target"
}

# link TARGET NAME
link() {
    [ "$action" = install ] || { rm -f "$2" && return; }
    mkdir -p "${2%/*}"
    ln -sfn "$1" "$2"
}

# As a replacement for sed, and then as pkg-config wants a space.
escaped() {
    printf '%s\n' "$1" | sed 's/[\\&|]/\\&/g; s/ /\\\\ /g'
}

pkg_config_file() {
    sed -e "s|@PREFIX@|$(escaped "$PREFIX")|; s|@LIBDIR@|$(escaped "$LIBDIR")|" \
        -e "s|@VERSION@|$VERSION|; s|@REQUIRES@|$REQUIRES|; s|@FLAGS@|$LINK_FLAGS|" \
        packaging/sluice.pc.in
}

sluice=$BUILD/sluice
copy 755 "$sluice" "$top/bin/sluice"
generate "$top/share/man/man1/sluice.1" "$sluice" manual
generate "$top/share/bash-completion/completions/sluice" "$sluice" completion bash
generate "$top/share/zsh/${ZSH_FOLDER:-site-functions}/_sluice" "$sluice" completion zsh
generate "$top/share/fish/vendor_completions.d/sluice.fish" "$sluice" completion fish

# The binary holds the Python helper. This copy is for editors and type checkers.
copy_under "$top/share/sluice" pipelines/*.* schemas/*.json examples/*.* \
    tools/convert_checkpoint.py tools/travel_log.py tools/python/sluice/*.py \
    tools/python/sluice/py.typed
for linked in pipelines schemas examples; do
    link "../../sluice/$linked" "$top/share/doc/sluice/$linked"
done
# shellcheck disable=SC2046 # these names hold no spaces
copy_under "$top/share/doc/sluice" README.md CHANGELOG.md LICENSE $(find docs -type f)
# The sources are not installed, so a link to one becomes its path.
[ "$action" != install ] || sed -i -E \
    's#\[[^]]*\]\(\.\./((pipes|filters|tools|tests)/[^)]*)\)#`\1`#g' "$top"/share/doc/sluice/docs/*.md

copy 644 tools/c/sluice.h "$top/include/sluice/sluice.h"
# shellcheck disable=SC2046 # likewise
copy_under "$top/include/sluice" $($CC -I. -MM -MG tools/c/sluice.h | grep -o 'pipes/[^ ]*')
copy 644 "$BUILD/libsluice.a" "$DESTDIR$LIBDIR/libsluice.a"
generate "$DESTDIR$LIBDIR/pkgconfig/sluice.pc" pkg_config_file
