<?php

declare(strict_types=1);

namespace App;

use Illuminate\Cookie\Middleware\EncryptCookies;
use Illuminate\Foundation\Support\Providers\RouteServiceProvider;
use Illuminate\Session\Middleware\StartSession;
use Illuminate\Support\Facades\Route;

final class RouteProvider extends RouteServiceProvider
{
    public function boot(): void
    {
        // Encrypted cookies make every page depend on a valid APP_KEY, as in a stock app.
        $this->routes(function (): void {
            Route::middleware([EncryptCookies::class, StartSession::class])
                ->group(base_path('routes/web.php'));
        });
    }
}
