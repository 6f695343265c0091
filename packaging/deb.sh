#!/bin/sh
# usage: deb.sh BUILD VERSION
#
# Builds the Debian packages in BUILD/deb, and checks them with lintian.
set -eu

folder=$1/deb
version=$2
# Whoever publishes the packages should give their own; nothing reaches this address.
maintainer="${DEBFULLNAME:-The Sluice contributors} <${DEBEMAIL:-nobody@sluice.invalid}>"
seconds=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}

rm -rf "$folder"
mkdir -p "$folder/sluice"
debian=$folder/sluice/debian
cp -R packaging/debian "$debian"
MAINTAINER=$maintainer perl -pi -e 's/\@MAINTAINER\@/$ENV{MAINTAINER}/' "$debian/control"
cp LICENSE "$debian/copyright"
cat >"$debian/changelog" <<END
sluice ($version) unstable; urgency=medium

  * See CHANGELOG.md.

 -- $maintainer  $(date --utc --rfc-email --date "@$seconds")
END

export SOURCES="$PWD"
(cd "$folder/sluice" && dpkg-buildpackage --build=binary --no-sign --no-pre-clean) \
    >"$folder/log" 2>&1 || { cat "$folder/log" >&2 && exit 1; }
lintian --allow-root --fail-on error,warning "$folder"/*.deb
ls "$folder"/*.deb
