name: codeigniter
label: CodeIgniter
detect:
  - file: spark
  - composer: codeigniter4/framework
public_dir: public
console: spark
php: { min: "7.2" }
setup:
  - label: Run the migrations
    command: [console, migrate, --all]
    check: { file: app/Database/Migrations/*.php }
    writes_database: true
logs:
  - { path: writable/logs/*.log, timezone: UTC }
env:
  dialect: lines
  example_file: env
  url_key: app.baseURL
  key_generation:
    - { env_key: encryption.key, bytes: 32, encoding: hex, prefix: "hex2bin:" }
  connection:
    driver: database.default.DBDriver
    host: database.default.hostname
    port: database.default.port
    database: database.default.database
    user: database.default.username
    password: database.default.password
  services:
    mysql:
      vars:
        - database.default.DBDriver=MySQLi
        - database.default.hostname={{host}}
        - database.default.port={{port}}
        - database.default.database={{database}}
        - database.default.username={{user}}
        - database.default.password={{password}}
    postgres:
      vars:
        - database.default.DBDriver=Postgre
        - database.default.hostname={{host}}
        - database.default.port={{port}}
        - database.default.database={{database}}
        - database.default.username={{user}}
        - database.default.password={{password}}
        - database.default.charset=utf8
  sqlite:
    relative_to: public
    bare_names_in: writable
    vars:
      - database.default.DBDriver=SQLite3
      - database.default.database=database.sqlite
      - database.default.password=
