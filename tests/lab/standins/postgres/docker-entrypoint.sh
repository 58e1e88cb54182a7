#!/bin/bash
# The part of the official PostgreSQL image's contract that Berth relies on.
set -euo pipefail

[[ $1 != -* ]] || set -- postgres "$@"
[[ $1 == postgres ]] || exec "$@"
if ((EUID == 0)); then
    install -d -o postgres -g postgres -m 700 "$PGDATA"
    exec setpriv --reuid postgres --regid postgres --clear-groups "$0" "$@"
fi

if [[ ! -s $PGDATA/PG_VERSION ]]; then
    : "${POSTGRES_PASSWORD:?the database is uninitialized and no superuser password is given}"
    initdb --no-sync --auth=trust --username="${POSTGRES_USER:-postgres}" \
        --pwfile=<(echo "$POSTGRES_PASSWORD")
    echo "host all all all ${POSTGRES_HOST_AUTH_METHOD:-scram-sha-256}" >>"$PGDATA/pg_hba.conf"
    echo "listen_addresses = '*'" >>"$PGDATA/postgresql.conf"
fi
exec "$@"
