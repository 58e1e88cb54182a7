name: magento
label: Magento
detect:
  - file: bin/magento
  - composer: magento/product-community-edition
  - composer: magento/product-enterprise-edition
public_dir: pub
console: bin/magento
requires: [opensearch]
# No set-up: `setup:upgrade` fails until the shop is installed, and installing one is not safe to
# repeat.
logs:
  - { path: var/log/*.log, timezone: UTC }
env:
  file: app/etc/env.php
  format: php-array
  key_generation:
    - { env_key: crypt.key, bytes: 16, encoding: hex }
  default_service: mariadb
  connection:
    host: db.connection.default.host
    database: db.connection.default.dbname
    user: db.connection.default.username
    password: db.connection.default.password
  services:
    mysql:
      vars:
        - db.connection.default.host={{host}}:{{port}}
        - db.connection.default.dbname={{database}}
        - db.connection.default.username={{user}}
        - db.connection.default.password={{password}}
        - db.connection.default.active=1
