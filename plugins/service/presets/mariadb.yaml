description: MariaDB, a MySQL-compatible SQL database
family: mysql
image: docker.io/library/mariadb:11.8
port: 3306
host_port: 13306
data_dir: /var/lib/mysql
admin: root
environment:
  MARIADB_ROOT_PASSWORD: "{{password}}"
stop_timeout: 30
