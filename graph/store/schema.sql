-- Format 1. Each format_N.sql adds to it.
-- The layers run downwards. Each is remade from those above it when the fingerprint of its inputs changes.

CREATE TABLE workspace (id TEXT NOT NULL);

CREATE TABLE packs (
    name TEXT PRIMARY KEY,
    location TEXT NOT NULL,      -- a shipped pack's name, or a folder relative to the workspace
    model TEXT,                  -- a folder relative to the workspace; NULL for the pack's own
    properties TEXT NOT NULL,    -- JSON: the node properties that the pack writes
    link_fingerprint TEXT NOT NULL
);

-- Layer 1: records.

CREATE TABLE sources (           -- one for each distinct file content
    key INTEGER PRIMARY KEY,
    path TEXT NOT NULL,          -- the smallest of its files' paths
    path_hash TEXT NOT NULL UNIQUE,
    pack TEXT NOT NULL,
    content TEXT NOT NULL,       -- the format, and the SHA-256 of the bytes
    choices BLOB NOT NULL,       -- JSON: the user's column choices
    report BLOB NOT NULL,        -- JSON: counts, columns used, problems and notes
    read_fingerprint TEXT NOT NULL,
    tag_fingerprint TEXT NOT NULL,
    case_fingerprint TEXT NOT NULL,
    UNIQUE (pack, content)
);
CREATE TABLE files (path TEXT PRIMARY KEY, source INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX files_by_source ON files (source);
CREATE TABLE failures (path TEXT PRIMARY KEY, reason TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE layouts (key INTEGER PRIMARY KEY, roles BLOB NOT NULL UNIQUE);
CREATE TABLE records (
    key INTEGER PRIMARY KEY,
    source INTEGER NOT NULL,
    row_hash TEXT NOT NULL,
    place TEXT NOT NULL,         -- `where` in the graph
    layout INTEGER NOT NULL,
    cells BLOB NOT NULL,         -- JSON: field to text, untouched
    parsed BLOB NOT NULL,        -- JSON: dates and durations
    UNIQUE (source, row_hash)
);

-- Layer 2: the tagger's raw mentions, as JSON: for each passage, a list of [start, end, label, score].

CREATE TABLE mentions (record INTEGER PRIMARY KEY, found BLOB NOT NULL);

-- Layer 3: a reviewer's decisions. They key on text hashes and names, never on graph ids, and no build or
-- removal deletes one.

CREATE TABLE decisions (key INTEGER PRIMARY KEY, kind TEXT NOT NULL, subject TEXT NOT NULL, verdict TEXT NOT NULL);

-- Layer 4: which entity each written name is. Links point at names, so a merge changes one row here.

CREATE TABLE names (
    key INTEGER PRIMARY KEY,
    pack TEXT NOT NULL,
    type TEXT NOT NULL,
    text TEXT NOT NULL,
    scope_type TEXT NOT NULL,
    scope_text TEXT NOT NULL,
    entity INTEGER NOT NULL,
    UNIQUE (text, scope_text, type, scope_type, pack)
);
CREATE INDEX names_by_entity ON names (entity);

-- Layer 5: the derived graph.

CREATE TABLE entities (
    key INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    type TEXT NOT NULL,
    name TEXT NOT NULL,
    properties BLOB NOT NULL
);
CREATE INDEX entities_by_name ON entities (type, name);
CREATE TABLE relations (
    source INTEGER NOT NULL,
    type TEXT NOT NULL,
    target INTEGER NOT NULL,
    origin TEXT NOT NULL,
    PRIMARY KEY (source, type, target)
) WITHOUT ROWID;
CREATE INDEX relations_by_target ON relations (target);

CREATE TABLE cases (
    record INTEGER NOT NULL,
    number INTEGER NOT NULL,
    kind TEXT NOT NULL,
    date TEXT,
    properties BLOB NOT NULL,
    PRIMARY KEY (record, number)
) WITHOUT ROWID;
CREATE INDEX cases_by_date ON cases (kind, date);
CREATE TABLE links (             -- every span; the graph shows the first for each case, role and entity
    record INTEGER NOT NULL,
    position INTEGER NOT NULL,
    case_number INTEGER NOT NULL,
    name INTEGER NOT NULL,
    role TEXT NOT NULL,
    field TEXT NOT NULL,
    start_char INTEGER NOT NULL,
    end_char INTEGER NOT NULL,
    score REAL NOT NULL,
    origin TEXT NOT NULL,
    flags TEXT NOT NULL,         -- JSON, or empty
    PRIMARY KEY (record, position)
) WITHOUT ROWID;
CREATE INDEX links_by_name ON links (name, case_number);

-- The change log. A token is random, so a copied workspace that went its own way has a different history.

CREATE TABLE revisions (number INTEGER PRIMARY KEY, token TEXT NOT NULL UNIQUE);
CREATE TABLE changes (           -- JSON lists of the nodes that changed, or whose outgoing edges did
    revision INTEGER NOT NULL,
    ids BLOB NOT NULL
);
CREATE INDEX changes_by_revision ON changes (revision);
