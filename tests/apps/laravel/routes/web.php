<?php

declare(strict_types=1);

use Illuminate\Support\Facades\DB;
use Illuminate\Support\Facades\Route;

Route::get('/', fn (): string => "Hello from Laravel\n");

Route::get('/notes', function (): string {
    $bodies = DB::table('notes')->orderBy('id')->pluck('body');

    return $bodies->prepend('driver: ' . DB::getDriverName())->map(e(...))->implode("\n") . "\n";
});

Route::get('/boom', fn (): never => throw new RuntimeException('planted failure'));
