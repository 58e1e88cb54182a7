name: drupal
label: Drupal
detect:
  - composer: drupal/core-recommended
  - composer: drupal/core
public_dir: web
console: vendor/drush/drush/drush.php
# No set-up: `drush updatedb` fails until the site is installed, and installing one is not safe to
# repeat. Drupal logs to its database.
env:
  file: web/sites/default/settings.php
  format: php-vars
  example_file: web/sites/default/default.settings.php
  overriding_files: [web/sites/default/settings.local.php]
  variables_file: .env
  key_generation:
    - { env_key: settings.hash_salt, bytes: 32, encoding: hex }
  default_service: mariadb
  connection:
    driver: databases.default.default.driver
    host: databases.default.default.host
    port: databases.default.default.port
    socket: databases.default.default.unix_socket
    database: databases.default.default.database
    user: databases.default.default.username
    password: databases.default.default.password
  services:
    mysql:
      vars:
        - databases.default.default.driver=mysql
        - databases.default.default.namespace=Drupal\mysql\Driver\Database\mysql
        - databases.default.default.autoload=core/modules/mysql/src/Driver/Database/mysql/
        - databases.default.default.host={{host}}
        - databases.default.default.port={{port}}
        - databases.default.default.database={{database}}
        - databases.default.default.username={{user}}
        - databases.default.default.password={{password}}
    postgres:
      vars:
        - databases.default.default.driver=pgsql
        - databases.default.default.namespace=Drupal\pgsql\Driver\Database\pgsql
        - databases.default.default.autoload=core/modules/pgsql/src/Driver/Database/pgsql/
        - databases.default.default.host={{host}}
        - databases.default.default.port={{port}}
        - databases.default.default.database={{database}}
        - databases.default.default.username={{user}}
        - databases.default.default.password={{password}}
  sqlite:
    relative_to: web
    vars:
      - databases.default.default.driver=sqlite
      - databases.default.default.namespace=Drupal\sqlite\Driver\Database\sqlite
      - databases.default.default.autoload=core/modules/sqlite/src/Driver/Database/sqlite/
      - databases.default.default.database=sites/default/files/.ht.sqlite
