<?php

declare(strict_types=1);

$server = [
    'url' => env('DB_URL'),
    'host' => env('DB_HOST', '127.0.0.1'),
    'database' => env('DB_DATABASE', 'laravel'),
    'username' => env('DB_USERNAME', 'root'),
    'password' => env('DB_PASSWORD', ''),
];

$redis = [
    'host' => env('REDIS_HOST', '127.0.0.1'),
    'port' => env('REDIS_PORT', '6379'),
    'username' => env('REDIS_USERNAME'),
    'password' => env('REDIS_PASSWORD'),
];

return [
    'default' => env('DB_CONNECTION', 'sqlite'),
    'migrations' => 'migrations',
    'connections' => [
        'sqlite' => [
            'driver' => 'sqlite',
            'database' => env('DB_DATABASE', database_path('database.sqlite')),
        ],
        'mysql' => ['driver' => 'mysql', 'port' => env('DB_PORT', '3306'), 'charset' => 'utf8mb4'] + $server,
        'pgsql' => ['driver' => 'pgsql', 'port' => env('DB_PORT', '5432'), 'search_path' => 'public'] + $server,
    ],
    'redis' => [
        'client' => env('REDIS_CLIENT', 'phpredis'),
        'options' => ['prefix' => env('REDIS_PREFIX', 'notes_')],
        'default' => ['database' => env('REDIS_DB', '0')] + $redis,
        'cache' => ['database' => env('REDIS_CACHE_DB', '1')] + $redis,
    ],
];
