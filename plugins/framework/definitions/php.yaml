name: php
label: PHP
# Any other framework outranks this one.
fallback: true
detect:
  - file: composer.json
  - file: "*.php"
  - file: "{public,public_html,web,www,htdocs}/*.php"
public_dir: .
other_public_dirs: [public, public_html, web, www, htdocs]
logs:
  - path: "*.log"
  - path: error_log
  - path: "{log,logs}/*.log"
