<?php

declare(strict_types=1);

return [
    'default' => 'public',
    'disks' => ['public' => ['driver' => 'local', 'root' => storage_path('app/public')]],
];
