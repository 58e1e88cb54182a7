description: Redis, for caches, sessions and queues
family: redis
image: docker.io/library/redis:8
port: 6379
host_port: 16379
data_dir: /data
admin: berth
environment:
  BERTH_ADMIN_PASSWORD: "{{password}}"
# The image has no variable for accounts, and Redis does not start without its ACL file.
command:
  - sh
  - -ec
  - |
    umask 077
    if [ ! -s /data/users.acl ]; then
      printf 'user default off\nuser berth on >%s ~* &* +@all\n' "$BERTH_ADMIN_PASSWORD" >/data/users.acl
    fi
    chown redis /data /data/users.acl
    exec docker-entrypoint.sh redis-server --aclfile /data/users.acl --databases 1024 --save 60 1
stop_timeout: 30
