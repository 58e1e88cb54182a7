CREATE TABLE projects (
    root TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    aliases TEXT NOT NULL, -- a JSON array
    attributes TEXT NOT NULL -- a JSON object
) STRICT;

CREATE TABLE store (
    plugin TEXT NOT NULL,
    secret INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (plugin, secret, key)
) STRICT, WITHOUT ROWID;

-- What each plugin's store holds, so that its quota costs no scan.
CREATE TABLE store_sizes (
    plugin TEXT PRIMARY KEY,
    bytes INTEGER NOT NULL
) STRICT;

CREATE TABLE consents (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    plugin TEXT NOT NULL,
    question TEXT NOT NULL,
    grants TEXT NOT NULL, -- a JSON array: what a plugin asks for, in words
    project TEXT, -- the root of the project that carries that plugin
    granted INTEGER NOT NULL
) STRICT;

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    title TEXT NOT NULL,
    started INTEGER NOT NULL,
    outcome TEXT -- JSON; null while it runs, and if the daemon died first
) STRICT;

CREATE TABLE timers (
    plugin TEXT NOT NULL,
    root TEXT NOT NULL,
    name TEXT NOT NULL,
    due INTEGER NOT NULL,
    every INTEGER,
    payload TEXT NOT NULL,
    PRIMARY KEY (plugin, root, name)
) STRICT;

-- Loopback ports that have been given out. The owner is the edge or a container.
CREATE TABLE ports (
    port INTEGER PRIMARY KEY,
    owner TEXT NOT NULL,
    inner_port INTEGER NOT NULL,
    hostname TEXT,
    UNIQUE (owner, inner_port)
) STRICT;

CREATE TABLE routes (
    host TEXT PRIMARY KEY,
    plugin TEXT NOT NULL,
    root TEXT NOT NULL,
    handler TEXT NOT NULL -- JSON
) STRICT;
