<?php

// The container's end of the resident runner; runner.rs describes the frames.
// It uses only what PHP has without extensions, and ends with its standard input.

namespace Berth\Runner;

const SPAWN = 1;
const CONNECT = 2;
const OPENED = 3;
const REFUSED = 4;
const DATA = 5;
const ACKNOWLEDGE = 6;
const END_OF_INPUT = 7;
const EXITED = 8;
const CLOSE = 9;

const HEADER = 9;
const LARGEST_DATA = 65536;
const WINDOW = 8;

function send(int $kind, int $channel, string $payload = ''): void
{
    fwrite(STDOUT, pack('CNN', $kind, $channel, strlen($payload)) . $payload);
}

/** A command, or a connection to a socket. */
final class Channel
{
    public int $id;
    /** @var resource|null */
    public $process = null;
    /** @var resource|null */
    public $reader;
    /** @var resource|null */
    public $writer;
    /** @var list<string> */
    public array $unwritten = [];
    public bool $inputEnded = false;
    public int $window = WINDOW;
    private ?int $exitCode = null;

    /**
     * @param resource $reader
     * @param resource $writer
     */
    private function __construct(int $id, $reader, $writer)
    {
        $this->id = $id;
        $this->reader = $reader;
        $this->writer = $writer;
        stream_set_blocking($reader, false);
        stream_set_blocking($writer, false);
        stream_set_read_buffer($reader, 0);
    }

    public static function spawn(int $id, string $json): ?self
    {
        /**
         * @var array{
         *     argv: list<string>,
         *     folder: ?non-empty-string,
         *     environment: list<array{string, string}>
         * } $program
         */
        $program = json_decode($json, true);
        if ($program['folder'] !== null && !is_dir($program['folder'])) {
            return null;
        }
        /** @var array<string, string> $environment */
        $environment = array_column($program['environment'], 1, 0) + getenv();
        $streams = [['pipe', 'r'], ['pipe', 'w'], ['redirect', 1]];
        // In a session of its own, so that it can be killed with all that it started.
        $argv = array_merge(['setsid', '--'], $program['argv']);
        $pipes = [];
        // @mago-expect analysis:possibly-invalid-argument (its signature lacks `redirect`)
        $process = @proc_open($argv, $streams, $pipes, $program['folder'], $environment);
        if ($process === false || !isset($pipes[0], $pipes[1])) {
            return null;
        }
        $channel = new self($id, $pipes[1], $pipes[0]);
        $channel->process = $process;
        return $channel;
    }

    public static function connect(int $id, string $path): ?self
    {
        $socket = @stream_socket_client("unix://$path");
        return $socket === false ? null : new self($id, $socket, $socket);
    }

    /** Moves what can be moved without waiting, and says whether the channel has ended. */
    public function pump(): bool
    {
        $this->write();
        // Asked before reading: whatever a command wrote before it exited is then in the pipe.
        $exited = $this->hasExited();
        while ($this->reader !== null && $this->window > 0) {
            $data = (string) fread($this->reader, LARGEST_DATA);
            if ($data !== '') {
                $this->window--;
                send(DATA, $this->id, $data);
            } elseif ($exited || feof($this->reader)) {
                $this->reader = null;
            } else {
                break;
            }
        }
        if ($this->reader !== null || ($this->process !== null && !$exited)) {
            return false;
        }
        send(EXITED, $this->id, pack('N', $this->exitCode ?? 0));
        return true;
    }

    public function kill(): void
    {
        $process = $this->process;
        if ($process !== null && !$this->hasExited()) {
            $id = proc_get_status($process)['pid'];
            exec("kill -9 -$id $id 2>&1");
            proc_close($process);
        }
    }

    private function write(): void
    {
        while ($this->unwritten !== []) {
            // What a command does not read is dropped.
            $written = $this->writer === null ? false : @fwrite($this->writer, $this->unwritten[0]);
            if ($written !== false && $written < strlen($this->unwritten[0])) {
                $this->unwritten[0] = substr($this->unwritten[0], $written);
                return;
            }
            array_shift($this->unwritten);
            send(ACKNOWLEDGE, $this->id);
        }
        if ($this->inputEnded && $this->writer !== null) {
            $this->process === null ? stream_socket_shutdown($this->writer, STREAM_SHUT_WR) : fclose($this->writer);
            $this->writer = null;
        }
    }

    private function hasExited(): bool
    {
        if ($this->process !== null && $this->exitCode === null) {
            $status = proc_get_status($this->process);
            if (!$status['running']) {
                $this->exitCode = $status['signaled'] ? 128 + $status['termsig'] : $status['exitcode'];
            }
        }
        return $this->exitCode !== null;
    }
}

final class Runner
{
    /** @var array<int, Channel> */
    private array $channels = [];
    private string $received = '';

    public function serve(): void
    {
        stream_set_blocking(STDIN, false);
        stream_set_read_buffer(STDIN, 0);
        $pause = 0;
        while (!feof(STDIN)) {
            $pause = $this->wait($pause) ? 0 : $pause * 2 + 100;
            $this->received .= (string) fread(STDIN, WINDOW * LARGEST_DATA);
            $this->takeFrames();
            $this->channels = array_filter($this->channels, fn (Channel $channel): bool => !$channel->pump());
        }
        foreach ($this->channels as $channel) {
            $channel->kill();
        }
    }

    /**
     * A command's exit wakes nothing, so it is looked for: soon once its output has closed, and
     * now and then in case something that it started holds the pipe open.
     */
    private function wait(int &$microseconds): bool
    {
        $microseconds = min($microseconds, 200000);
        [$readers, $writers, $none, $timeout] = [[STDIN], [], null, null];
        foreach ($this->channels as $channel) {
            if ($channel->reader !== null && $channel->window > 0) {
                $readers[] = $channel->reader;
            }
            if ($channel->writer !== null && $channel->unwritten !== []) {
                $writers[] = $channel->writer;
            }
            if ($channel->process !== null) {
                $timeout = min($timeout ?? 200000, $channel->reader === null ? $microseconds : 200000);
            }
        }
        return (bool) @stream_select($readers, $writers, $none, $timeout === null ? null : 0, $timeout ?? 0);
    }

    private function takeFrames(): void
    {
        while (strlen($this->received) >= HEADER) {
            /** @var array{kind: int, id: int, length: int} $header */
            $header = unpack('Ckind/Nid/Nlength', $this->received);
            if (strlen($this->received) < HEADER + $header['length']) {
                return;
            }
            $this->handle($header['kind'], $header['id'], substr($this->received, HEADER, $header['length']));
            $this->received = substr($this->received, HEADER + $header['length']);
        }
    }

    private function handle(int $kind, int $id, string $payload): void
    {
        $channel = $this->channels[$id] ?? null;
        if ($kind === SPAWN || $kind === CONNECT) {
            $channel = $kind === SPAWN ? Channel::spawn($id, $payload) : Channel::connect($id, $payload);
            if ($channel === null) {
                send(REFUSED, $id, $kind === SPAWN ? 'the command cannot start in its folder' : 'nothing listens');
                return;
            }
            $this->channels[$id] = $channel;
            send(OPENED, $id);
        } elseif ($channel === null) {
            return;
        } elseif ($kind === DATA) {
            $channel->unwritten[] = $payload;
        } elseif ($kind === END_OF_INPUT) {
            $channel->inputEnded = true;
        } elseif ($kind === ACKNOWLEDGE) {
            $channel->window++;
        } elseif ($kind === CLOSE) {
            $channel->kill();
            unset($this->channels[$id]);
        }
    }
}

(new Runner())->serve();
