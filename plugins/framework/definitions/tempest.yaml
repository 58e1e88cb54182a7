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
  - path: log/*.log
