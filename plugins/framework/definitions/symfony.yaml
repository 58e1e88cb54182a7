name: symfony
label: Symfony
detect:
  - file: symfony.lock
  - composer: symfony/framework-bundle
public_dir: public
console: bin/console
setup:
  - label: Run the migrations
    command: [console, "doctrine:migrations:migrate", --no-interaction, --allow-no-migration]
    check:
      composer: doctrine/doctrine-migrations-bundle
      file: migrations/*.php
      # This hides the env files, and may name another database than they do.
      missing_file: .env.local.php
    writes_database: true
logs:
  - path: var/log/*.log
env:
  file: .env.local
  dialect: shell
  example_file: .env
  fallback_files: [.env]
  overriding_files: [".env.{{env.APP_ENV}}", ".env.{{env.APP_ENV}}.local"]
  cache_file: .env.local.php
  defaults: { APP_ENV: dev }
  url_key: DEFAULT_URI
  key_generation:
    - { env_key: APP_SECRET, bytes: 16, encoding: hex }
  connection:
    urls: [DATABASE_URL]
  services:
    mysql:
      vars:
        - DATABASE_URL=mysql://{{user|url}}:{{password|url}}@{{host}}:{{port}}/{{database|url}}?serverVersion={{version|url}}&charset=utf8mb4
    postgres:
      vars:
        - DATABASE_URL=postgresql://{{user|url}}:{{password|url}}@{{host}}:{{port}}/{{database|url}}?serverVersion={{version|url}}&charset=utf8
    redis:
      detect: [{ key: REDIS_URL }]
      host_keys: [REDIS_URL]
      vars:
        - REDIS_URL=redis://{{user|url}}:{{password|url}}@{{host}}:{{port}}/{{database|url}}
  sqlite:
    placeholders:
      "%kernel.project_dir%": "{{path}}"
      "%kernel.environment%": "{{env.APP_ENV}}"
    vars:
      - DATABASE_URL=sqlite:///%kernel.project_dir%/var/data.db
