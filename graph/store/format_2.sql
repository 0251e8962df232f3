-- What format 2 adds to schema.sql. `{temporary}` lets a reader see an older workspace without writing to it.

CREATE {temporary} TABLE statements (  -- layer 5: a relation that a record states, between two of its links
    record INTEGER NOT NULL,
    head INTEGER NOT NULL,
    tail INTEGER NOT NULL,
    type TEXT NOT NULL,
    score REAL NOT NULL,
    PRIMARY KEY (record, head, tail, type)
) WITHOUT ROWID;
CREATE {temporary} TABLE statement_types (type TEXT PRIMARY KEY) WITHOUT ROWID;

-- Layer 2: the tagger's raw relations, as JSON: for each passage, a list of [head, tail, label, score].
CREATE {temporary} TABLE raw_relations (record INTEGER PRIMARY KEY, found BLOB NOT NULL);
