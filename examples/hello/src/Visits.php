<?php

declare(strict_types=1);

namespace Hello;

use PDO;

final class Visits
{
    private PDO $database;

    public function __construct(string $file)
    {
        $this->database = new PDO("sqlite:{$file}");
        $this->database->exec('CREATE TABLE IF NOT EXISTS visits (id INTEGER PRIMARY KEY, at TEXT NOT NULL)');
    }

    /** Records a visit, and returns its number. */
    public function record(): int
    {
        $this->database->exec("INSERT INTO visits (at) VALUES (datetime('now'))");

        return (int) $this->database->lastInsertId();
    }
}
