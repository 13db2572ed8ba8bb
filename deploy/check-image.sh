#!/bin/bash
# Builds the image with no Docker engine and no registry, then uses it as a user would.
# Needs root on Debian, with buildah and debootstrap. The base and the layers are kept, so a rerun is quick.
set -euo pipefail

cd "$(dirname "$0")/.."
cache=${XDG_CACHE_HOME:-$HOME/.cache}/spa-crawler/image
scratch=$(mktemp -d)
containers=()
export BUILDAH_ISOLATION=chroot

buildah() { command buildah --root "$cache/storage" --runroot "$cache/run" --storage-driver vfs "$@"; }

clean_up() {
    for container in "${containers[@]}"; do buildah rm "$container" >/dev/null; done
    rm -rf "$scratch"
}
trap clean_up EXIT

# A stand-in for debian:slim, of this machine's release and with its package sources.
build_base() {
    local root=$scratch/base sources=/etc/apt/sources.list.d/debian.sources
    debootstrap --variant=minbase "$(. /etc/os-release && echo "$VERSION_CODENAME")" "$root" ${MIRROR:+"$MIRROR"}
    if [ -f $sources ]; then
        cp $sources "$root$sources"
        rm "$root/etc/apt/sources.list"
    fi
    printf 'path-exclude /usr/share/%s/*\n' doc info locale man >"$root/etc/dpkg/dpkg.cfg.d/slim"
    rm -rf "$root"/usr/share/{doc,info,locale,man}/* "$root"/var/cache/apt/* "$root"/var/lib/apt/lists/*
    containers+=("$(buildah from scratch)")
    buildah add --quiet "${containers[-1]}" "$root" /
    buildah commit --quiet "${containers[-1]}" spa-crawler-base
}

# This machine's certificates and package index are lent to the build, and are not kept in the image.
build_image() {
    local index=${PIP_INDEX_URL:-$(python3 -m pip config get global.index-url 2>/dev/null || true)}
    printf '[global]\ncert = /run/host.crt\n%s\n' "${index:+index-url = $index}" >"$scratch/pip.conf"
    buildah bud --layers --force-rm --pull-never --build-arg BASE=localhost/spa-crawler-base --tag spa-crawler \
        --volume "${PIP_CERT:-/etc/ssl/certs/ca-certificates.crt}:/run/host.crt:ro" \
        --volume "$scratch/pip.conf:/etc/pip.conf:ro" .
    buildah rmi --prune >/dev/null
}

# What `docker run -v "$data:/data" spa-crawler ARGUMENTS` does.
run() {
    echo "== spa-crawler $*"
    buildah run --volume "$data:/data" "${containers[-1]}" -- entrypoint "$@"
}

mkdir -p "$cache"
buildah inspect --type image spa-crawler-base >/dev/null 2>&1 || build_base
build_image
containers+=("$(buildah from --pull-never localhost/spa-crawler)")

megabytes=$(du --summarize --apparent-size --block-size=MB "$(buildah mount "${containers[-1]}")" | grep -Eo '^[0-9]+')
echo "== The image's files take $megabytes MB"

owner=4242:4243 # Not in the image's /etc/passwd.
data=$scratch/data
mkdir "$data"
cp -r configs fixtures "$data"
chown -R $owner "$data"
run demo -o out.csv
run test --render configs/shop.yaml
[ "$(stat -c %u:%g "$data/out.csv")" = $owner ]
[ "$megabytes" -lt 900 ]
echo "== Passed: under 900 MB, and out.csv belongs to $owner"
