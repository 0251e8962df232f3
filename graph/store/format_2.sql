-- What format 2 adds to schema.sql. `{temporary}` lets a reader see an older workspace without writing to it.

CREATE {temporary} TABLE statements (  -- layer 5: a relation that a record states, between two of its links
    record INTEGER NOT NULL,
    head INTEGER NOT NULL,
    tail INTEGER NOT NULL,
    type TEXT NOT NULL,
    score REAL NOT NULL,
    flags TEXT NOT NULL,               -- JSON, or empty
    PRIMARY KEY (record, head, tail, type)
) WITHOUT ROWID;
CREATE {temporary} TABLE statement_types (type TEXT PRIMARY KEY) WITHOUT ROWID;

-- Layer 2: the tagger's raw relations, as JSON: for each passage, a list of [head, tail, label, score].
CREATE {temporary} TABLE raw_relations (record INTEGER PRIMARY KEY, found BLOB NOT NULL);

-- Layer 4: which names mean the same. A spelling is a name as the pack's rules and vocabulary write it.

CREATE {temporary} TABLE linkers (
    pack TEXT PRIMARY KEY,
    model TEXT,                        -- a folder relative to the workspace; NULL for the shipped linker
    fingerprint TEXT NOT NULL,
    is_settled INTEGER NOT NULL        -- whether merges and derived facts have caught up with the records
);
CREATE {temporary} TABLE registers (   -- the user's own vocabularies
    pack TEXT NOT NULL,
    path TEXT NOT NULL,
    terms BLOB NOT NULL,               -- JSON
    PRIMARY KEY (pack, path)
);
CREATE {temporary} TABLE spellings (
    key INTEGER PRIMARY KEY,
    pack TEXT NOT NULL,
    type TEXT NOT NULL,
    text TEXT NOT NULL,
    rank INTEGER NOT NULL,             -- 0 for a term, 1 for a register's alias, 2 for a mention
    guard TEXT,                        -- only spellings with the same guard key are compared; NULL for none
    thing TEXT,                        -- the same for wordings that the linker was taught as one
    UNIQUE (pack, type, text)
);
CREATE INDEX spellings_by_guard ON spellings (pack, type, guard);
CREATE INDEX spellings_by_thing ON spellings (pack, type, thing) WHERE thing IS NOT NULL;
CREATE {temporary} TABLE vectors (spelling INTEGER PRIMARY KEY, vector BLOB NOT NULL);
CREATE {temporary} TABLE name_spellings (name INTEGER PRIMARY KEY, spelling INTEGER NOT NULL);
CREATE INDEX names_by_spelling ON name_spellings (spelling);
CREATE {temporary} TABLE likenesses (  -- each spelling's nearest among those that sort before it
    later INTEGER NOT NULL,
    earlier INTEGER NOT NULL,
    score REAL NOT NULL,
    PRIMARY KEY (later, earlier)
) WITHOUT ROWID;
CREATE INDEX likenesses_by_earlier ON likenesses (earlier);
CREATE {temporary} TABLE merges (
    pack TEXT NOT NULL,
    type TEXT NOT NULL,
    text TEXT NOT NULL,
    head TEXT NOT NULL,
    origin TEXT NOT NULL,
    score REAL NOT NULL,
    PRIMARY KEY (pack, type, text)
) WITHOUT ROWID;
CREATE INDEX merges_by_head ON merges (pack, type, head);

-- Layer 6: what a pack derives from many records, by entity id.

CREATE {temporary} TABLE derived (
    entity TEXT NOT NULL,
    pack TEXT NOT NULL,
    facts BLOB NOT NULL,               -- JSON: its properties, and the edges that leave it
    PRIMARY KEY (entity, pack)
) WITHOUT ROWID;
