<?php

declare(strict_types=1);

return [
    'driver' => env('SESSION_DRIVER', 'file'),
    'files' => storage_path('framework/sessions'),
    'cookie' => 'notes_session',
    'lifetime' => 120,
    'expire_on_close' => false,
    'lottery' => [0, 100],
    'path' => '/',
    'domain' => null,
];
