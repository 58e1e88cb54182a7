name: statamic
label: Statamic
based_on: laravel
detect:
  - composer: statamic/cms
