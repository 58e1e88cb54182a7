name: php
label: PHP
fallback: true
detect:
  - file: composer.json
  - file: "*.php"
  - file: public/*.php
  - file: public_html/*.php
  - file: web/*.php
  - file: www/*.php
  - file: htdocs/*.php
public_dir: .
other_public_dirs: [public, public_html, web, www, htdocs]
logs:
  - path: "*.log"
  - path: error_log
  - path: log/*.log
  - path: logs/*.log
env:
  example_file: .env.example
  connection:
    urls: [DATABASE_URL]
    driver: DB_CONNECTION
    host: DB_HOST
    port: DB_PORT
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
      host_keys: [REDIS_HOST]
      vars:
        - REDIS_HOST={{host}}
        - REDIS_PORT={{port}}
        - REDIS_DB={{database}}
        - REDIS_USERNAME={{user}}
        - REDIS_PASSWORD={{password}}
  sqlite:
    # The project's root may be the document root, where only dotfiles are never served.
    vars:
      - DB_CONNECTION=sqlite
      - DB_DATABASE={{path}}/.database.sqlite
