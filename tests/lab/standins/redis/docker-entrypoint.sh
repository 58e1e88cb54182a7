#!/bin/bash
# The part of the official Redis image's contract that Berth relies on.
set -euo pipefail

[[ $1 != -* && $1 != *.conf ]] || set -- redis-server "$@"
[[ $1 == redis-server ]] || exec "$@"
# The official build has protected mode off.
exec setpriv --reuid redis --regid redis --clear-groups "$@" --protected-mode no
