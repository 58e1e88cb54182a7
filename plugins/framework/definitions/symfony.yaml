name: symfony
label: Symfony
detect:
  - file: symfony.lock
  - composer: symfony/framework-bundle
public_dir: public
console: bin/console
setup:
  - label: Run the migrations
    command: [console, "doctrine:migrations:migrate", --no-interaction, --allow-no-migration]
    check: { composer: doctrine/doctrine-migrations-bundle, file: migrations/*.php }
    writes_database: true
logs:
  - path: var/log/*.log
