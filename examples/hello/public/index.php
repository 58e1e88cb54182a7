<?php

declare(strict_types=1);

use Hello\Visits;

require __DIR__ . '/../src/Visits.php';

// Every path that is not a file comes here, a browser's request for an icon included.
if (parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH) !== '/') {
    http_response_code(404);
    exit('Not found');
}

$visit = (new Visits(__DIR__ . '/../visits.sqlite'))->record();
$site = htmlspecialchars(explode('.', $_SERVER['HTTP_HOST'])[0]);

?>
<!doctype html>
<html lang="en">
<head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Hello from Berth</title>
    <link rel="stylesheet" href="/style.css">
</head>
<body>
    <main>
        <h1>Hello from Berth</h1>
        <p class="count">Visit <strong><?= $visit ?></strong></p>
        <p>PHP <?= PHP_VERSION ?> served this page, and SQLite counted it. Reload to count again.</p>
        <h2>Try next</h2>
        <dl>
            <dt><code>berth site list</code></dt>
            <dd>See your sites.</dd>
            <dt><code>berth exec php --site <?= $site ?> -- -v</code></dt>
            <dd>Run a command in this site's runtime.</dd>
            <dt><code>berth up ~/code/my-app</code></dt>
            <dd>Serve a project of your own.</dd>
        </dl>
    </main>
</body>
</html>
