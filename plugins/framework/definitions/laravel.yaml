name: laravel
label: Laravel
detect:
  - file: artisan
  - composer: laravel/framework
public_dir: public
linked_dirs: [storage/app/public]
console: artisan
setup:
  # A cached configuration hides the env file, and may name another database than it does.
  - label: Clear the cached configuration
    command: [console, "config:clear", --no-interaction]
    check: { file: bootstrap/cache/config.php }
  - label: Link the public storage folder
    command: [console, "storage:link", --no-interaction]
    check: { file: storage/app/public, missing_file: public/storage }
  - label: Run the migrations
    command: [console, migrate, --force, --no-interaction]
    check: { file: database/migrations/*.php, missing_file: bootstrap/cache/config.php }
    writes_database: true
logs:
  - { path: storage/logs/*.log, timezone: UTC }
env:
  example_file: .env.example
  cache_file: bootstrap/cache/config.php
  blank_values: ["null", (null), empty, (empty)]
  url_key: APP_URL
  key_generation:
    - { env_key: APP_KEY, bytes: 32, encoding: base64, prefix: "base64:" }
  default_service: mariadb
  connection:
    urls: [DB_URL, DATABASE_URL]
    driver: DB_CONNECTION
    host: DB_HOST
    port: DB_PORT
    socket: DB_SOCKET
    database: DB_DATABASE
    user: DB_USERNAME
    password: DB_PASSWORD
  services:
    mysql:
      vars:
        - DB_CONNECTION=mysql
        - DB_HOST={{host}}
        - DB_PORT={{port}}
        - DB_DATABASE={{database}}
        - DB_USERNAME={{user}}
        - DB_PASSWORD={{password}}
    postgres:
      vars:
        - DB_CONNECTION=pgsql
        - DB_HOST={{host}}
        - DB_PORT={{port}}
        - DB_DATABASE={{database}}
        - DB_USERNAME={{user}}
        - DB_PASSWORD={{password}}
    redis:
      detect:
        - { key: CACHE_STORE, value_prefix: redis }
        - { key: CACHE_DRIVER, value_prefix: redis }
        - { key: SESSION_DRIVER, value_prefix: redis }
        - { key: QUEUE_CONNECTION, value_prefix: redis }
        - { key: BROADCAST_CONNECTION, value_prefix: redis }
        - { key: BROADCAST_DRIVER, value_prefix: redis }
      host_keys: [REDIS_URL, REDIS_HOST]
      vars:
        - REDIS_URL=
        - REDIS_HOST={{host}}
        - REDIS_PORT={{port}}
        - REDIS_DB={{database}}
        - REDIS_USERNAME={{user}}
        - REDIS_PASSWORD={{password}}
        - REDIS_CACHE_DB={{second_database}}
  sqlite:
    implied: true
    default_file: database/database.sqlite
    vars:
      - DB_CONNECTION=sqlite
      - DB_DATABASE={{path}}/database/database.sqlite
