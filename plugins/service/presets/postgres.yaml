description: PostgreSQL, a SQL database
family: postgres
image: docker.io/library/postgres:17
port: 5432
host_port: 15432
data_dir: /var/lib/postgresql/data
admin: postgres
environment:
  POSTGRES_PASSWORD: "{{password}}"
  # From version 18 the image's default is elsewhere, which would leave the volume empty.
  PGDATA: /var/lib/postgresql/data
stop_timeout: 30
