#!/bin/sh
# Runs spa-crawler under an init, as the owner of the working folder, so that the files it writes are theirs.
set -eu

set -- tini -s -- spa-crawler "$@"
[ "$(id -u)" = 0 ] || exec "$@"

user=$(stat -c %u .)
group=$(stat -c %g .)
if [ "$user" = 0 ]; then
    if [ -n "$(find . -maxdepth 0 -perm -o+w)" ]; then
        user=10001 group=10001
    elif grep -Eq '^ *0 +0 ' /proc/self/uid_map; then
        # Otherwise this is a rootless engine, where uid 0 is the person who ran it.
        echo "$PWD belongs to root, so the crawler runs as uid 0, with no capabilities." \
            "Mount a folder of another user to avoid that." >&2
    fi
fi
exec setpriv --reuid "$user" --regid "$group" --clear-groups --inh-caps=-all --bounding-set=-all --no-new-privs "$@"
