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
