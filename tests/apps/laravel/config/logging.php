<?php

declare(strict_types=1);

use Monolog\Formatter\JsonFormatter;

$file = ['path' => storage_path('logs/laravel.log'), 'level' => env('LOG_LEVEL', 'debug')];

return [
    'default' => env('LOG_CHANNEL', 'stack'),
    'channels' => [
        'stack' => ['driver' => 'stack', 'channels' => explode(',', env('LOG_STACK', 'single'))],
        'single' => ['driver' => 'single'] + $file,
        'daily' => ['driver' => 'daily'] + $file,
        'json' => [
            'driver' => 'single',
            'path' => storage_path('logs/json.log'),
            'formatter' => JsonFormatter::class,
        ] + $file,
    ],
];
