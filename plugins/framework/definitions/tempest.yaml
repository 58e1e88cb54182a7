name: tempest
label: Tempest
detect:
  - file: tempest
  - composer: tempest/framework
public_dir: public
console: tempest
php: { min: "8.4" }
setup:
  - label: Run the migrations
    command: [console, "migrate:up", --force]
    writes_database: true
logs:
  - path: .tempest/logs/*.log
env:
  example_file: .env.example
  blank_values: ["null"]
  url_key: BASE_URI
  key_generation:
    - { env_key: SIGNING_KEY, bytes: 32, encoding: base64 }
  connection:
    host: DATABASE_HOST
    port: DATABASE_PORT
    database: DATABASE_DATABASE
    user: DATABASE_USERNAME
    password: DATABASE_PASSWORD
  services:
    mysql:
      vars:
        - DATABASE_HOST={{host}}
        - DATABASE_PORT={{port}}
        - DATABASE_DATABASE={{database}}
        - DATABASE_USERNAME={{user}}
        - DATABASE_PASSWORD={{password}}
    postgres:
      vars:
        - DATABASE_HOST={{host}}
        - DATABASE_PORT={{port}}
        - DATABASE_DATABASE={{database}}
        - DATABASE_USERNAME={{user}}
        - DATABASE_PASSWORD={{password}}
  sqlite:
    implied: true
    default_file: .tempest/database.sqlite
    vars:
      - DATABASE_HOST=
      - DATABASE_DATABASE=
