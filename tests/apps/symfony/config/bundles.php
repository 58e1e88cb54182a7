<?php

declare(strict_types=1);

use Symfony\Bundle\FrameworkBundle\FrameworkBundle;

return [FrameworkBundle::class => ['all' => true]];
