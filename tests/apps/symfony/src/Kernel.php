<?php

declare(strict_types=1);

namespace App;

use RuntimeException;
use Symfony\Bundle\FrameworkBundle\Kernel\MicroKernelTrait;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\HttpKernel\Kernel as BaseKernel;
use Symfony\Component\Routing\Attribute\Route;

final class Kernel extends BaseKernel
{
    use MicroKernelTrait;

    #[Route('/')]
    public function home(): Response
    {
        return new Response("Hello from Symfony\n");
    }

    #[Route('/boom')]
    public function boom(): never
    {
        throw new RuntimeException('planted failure');
    }
}
