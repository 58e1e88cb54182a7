name: cakephp
label: CakePHP
detect:
  - file: bin/cake
  - composer: cakephp/cakephp
public_dir: webroot
console: bin/cake.php
setup:
  - label: Run the migrations
    command: [console, migrations, migrate]
    check: { composer: cakephp/migrations, file: config/Migrations/*.php }
    writes_database: true
logs:
  - { path: logs/*.log, timezone: UTC }
env:
  file: config/app_local.php
  format: php-array
  example_file: config/app_local.example.php
  fallback_files: [config/app.php]
  variables_file: config/.env
  url_key: App.fullBaseUrl
  key_generation:
    - { env_key: Security.salt, bytes: 32, encoding: hex, placeholder: __SALT__ }
  default_service: mariadb
  connection:
    urls: [Datasources.default.url]
    driver: Datasources.default.driver
    host: Datasources.default.host
    port: Datasources.default.port
    socket: Datasources.default.unix_socket
    database: Datasources.default.database
    user: Datasources.default.username
    password: Datasources.default.password
  services:
    mysql:
      vars:
        - Datasources.default.driver=Cake\Database\Driver\Mysql
        - Datasources.default.host={{host}}
        - Datasources.default.port={{port}}
        - Datasources.default.database={{database}}
        - Datasources.default.username={{user}}
        - Datasources.default.password={{password}}
    postgres:
      vars:
        - Datasources.default.driver=Cake\Database\Driver\Postgres
        - Datasources.default.host={{host}}
        - Datasources.default.port={{port}}
        - Datasources.default.database={{database}}
        - Datasources.default.username={{user}}
        - Datasources.default.password={{password}}
        - Datasources.default.encoding=utf8
  sqlite:
    vars:
      - Datasources.default.driver=Cake\Database\Driver\Sqlite
      - Datasources.default.database={{path}}/tmp/database.sqlite
