<?php

declare(strict_types=1);

use Symfony\Component\HttpFoundation\Request;

$kernel = require __DIR__ . '/../config/bootstrap.php';
$request = Request::createFromGlobals();
$kernel->terminate($request, $kernel->handle($request)->send());
