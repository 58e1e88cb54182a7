#!/bin/bash
# The part of the official MySQL and MariaDB images' contract that Berth relies on.
set -euo pipefail

[[ $1 != -* ]] || set -- "$LAB_SERVER" "$@"
[[ $1 == "$LAB_SERVER" ]] || exec "$@"
if ((EUID == 0)); then
    chown mysql: /var/lib/mysql
    exec setpriv --reuid mysql --regid mysql --clear-groups "$0" "$@"
fi

if [[ ! -d /var/lib/mysql/mysql ]]; then
    password=${MYSQL_ROOT_PASSWORD:-}
    [[ $LAB_SERVER == mysqld ]] || password=${MARIADB_ROOT_PASSWORD:-$password}
    : "${password:?the database is uninitialized and no root password is given}"
    # Copying a folder that was initialized at build time saves each test several seconds.
    cp --recursive /usr/share/empty-data/. /var/lib/mysql
    cat >/tmp/first-start.sql <<SQL
SET sql_mode = 'NO_BACKSLASH_ESCAPES';
DROP USER IF EXISTS root@'127.0.0.1', root@'::1';
ALTER USER root@localhost IDENTIFIED BY '${password//\'/\'\'}';
CREATE USER root@'%' IDENTIFIED BY '${password//\'/\'\'}';
GRANT ALL ON *.* TO root@'%' WITH GRANT OPTION;
SHUTDOWN;
SQL
    "$@" --skip-networking --init-file=/tmp/first-start.sql
    rm /tmp/first-start.sql
fi
exec "$@"
