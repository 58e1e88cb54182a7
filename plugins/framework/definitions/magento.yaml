name: magento
label: Magento
detect:
  - file: bin/magento
  - composer: magento/product-community-edition
  - composer: magento/product-enterprise-edition
public_dir: pub
console: bin/magento
requires: [opensearch]
setup:
  # `setup:install` writes the list of modules, without which there is nothing to upgrade.
  - label: Upgrade the schema and data
    command: [console, "setup:upgrade", --no-interaction]
    check: { file: app/etc/config.php }
    writes_database: true
logs:
  - { path: var/log/*.log, timezone: UTC }
