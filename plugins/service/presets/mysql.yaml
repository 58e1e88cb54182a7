description: MySQL, a SQL database
family: mysql
image: docker.io/library/mysql:8.4
port: 3306
host_port: 23306
data_dir: /var/lib/mysql
admin: root
environment:
  MYSQL_ROOT_PASSWORD: "{{password}}"
command:
  - mysqld
  # With a binary log, only a superuser may create triggers and functions.
  - --skip-log-bin
  # Otherwise tables' sizes and row counts may be a day old.
  - --information-schema-stats-expiry=0
stop_timeout: 30
