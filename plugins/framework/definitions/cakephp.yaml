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
