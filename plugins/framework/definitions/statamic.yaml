name: statamic
label: Statamic
based_on: laravel
detect:
  - composer: statamic/cms
setup:
  - label: Link the public storage folder
    command: [console, "storage:link", --no-interaction]
    check: { file: storage/app/public, missing_file: public/storage }
  # A site that keeps all its content in files has no migrations.
  - label: Run the migrations
    command: [console, migrate, --force, --no-interaction]
    check: { file: database/migrations/*.php }
    writes_database: true
