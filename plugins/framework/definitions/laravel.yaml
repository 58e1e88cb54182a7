name: laravel
label: Laravel
detect:
  - file: artisan
  - composer: laravel/framework
public_dir: public
linked_dirs: [storage/app/public]
console: artisan
setup:
  - label: Link the public storage folder
    command: [console, "storage:link", --no-interaction]
    check: { file: storage/app/public, missing_file: public/storage }
  - label: Run the migrations
    command: [console, migrate, --force, --no-interaction]
    writes_database: true
logs:
  - { path: storage/logs/*.log, timezone: UTC }
