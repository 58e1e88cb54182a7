name: wordpress
label: WordPress
detect:
  - file: wp-login.php
  - file: wp-config.php
  - file: wp-settings.php
public_dir: .
logs:
  - path: wp-content/debug.log
env:
  file: wp-config.php
  format: php-const
  example_file: wp-config-sample.php
  initial_text: |
    <?php

    define('DB_CHARSET', 'utf8mb4');

    $table_prefix = 'wp_';

    defined('ABSPATH') || define('ABSPATH', __DIR__ . '/');
    require_once ABSPATH . 'wp-settings.php';
  variables_file: .env
  url_key: WP_HOME
  vars:
    - WP_SITEURL={{url}}
  key_generation:
    - { env_key: AUTH_KEY, bytes: 48, encoding: base64, placeholder: &unset put your unique phrase here }
    - { env_key: SECURE_AUTH_KEY, bytes: 48, encoding: base64, placeholder: *unset }
    - { env_key: LOGGED_IN_KEY, bytes: 48, encoding: base64, placeholder: *unset }
    - { env_key: NONCE_KEY, bytes: 48, encoding: base64, placeholder: *unset }
    - { env_key: AUTH_SALT, bytes: 48, encoding: base64, placeholder: *unset }
    - { env_key: SECURE_AUTH_SALT, bytes: 48, encoding: base64, placeholder: *unset }
    - { env_key: LOGGED_IN_SALT, bytes: 48, encoding: base64, placeholder: *unset }
    - { env_key: NONCE_SALT, bytes: 48, encoding: base64, placeholder: *unset }
  default_service: mariadb
  connection:
    host: DB_HOST
    database: DB_NAME
    user: DB_USER
    password: DB_PASSWORD
  services:
    mysql:
      vars:
        - DB_HOST={{host}}:{{port}}
        - DB_NAME={{database}}
        - DB_USER={{user}}
        - DB_PASSWORD={{password}}
