name: drupal
label: Drupal
detect:
  - composer: drupal/core-recommended
  - composer: drupal/core
public_dir: web
console: vendor/drush/drush/drush.php
# No set-up: `drush updatedb` fails until the site is installed, and installing one is not safe to
# repeat. Drupal logs to its database.
