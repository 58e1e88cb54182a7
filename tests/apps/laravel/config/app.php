<?php

declare(strict_types=1);

use App\RouteProvider;
use Illuminate\Support\ServiceProvider;

return [
    'name' => env('APP_NAME', 'Notes'),
    'env' => env('APP_ENV', 'production'),
    'debug' => (bool) env('APP_DEBUG', false),
    'url' => env('APP_URL', 'http://localhost'),
    'timezone' => 'UTC',
    'locale' => 'en',
    'fallback_locale' => 'en',
    'key' => env('APP_KEY'),
    'cipher' => 'AES-256-CBC',
    'providers' => ServiceProvider::defaultProviders()->merge([RouteProvider::class])->toArray(),
];
