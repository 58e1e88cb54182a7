<?php

/**
 * Plugin Name: Offline
 * Description: Keeps a test site from checking for updates or sending mail.
 */

declare(strict_types=1);

add_filter('pre_http_request', fn (): WP_Error => new WP_Error('offline', 'This site is offline.'));
add_filter('pre_wp_mail', '__return_true');
