-- From the tables of format 1 to those of format 2. Views and triggers are dropped before this
-- runs, and come back from schema.sql. SQLite cannot alter a CHECK, so two tables are copied.

CREATE TEMP TABLE old_versions AS SELECT * FROM versions;
CREATE TEMP TABLE old_entries AS SELECT * FROM entries;
DROP TABLE versions;
DROP TABLE entries;

CREATE TABLE versions (
    -- One row is one version of one suite. One hash chain runs through all rows, of all suites.
    seq                 INTEGER PRIMARY KEY,
    suite               TEXT NOT NULL,
    version             INTEGER NOT NULL,  -- 1, 2, 3... within the suite
    action              TEXT NOT NULL CHECK (action IN (
                            'rebuild', 'restore', 'discard', 'import', 'merge', 'rename', 'adopt')),
    agent_version       TEXT,
    author              TEXT NOT NULL,
    recorded_at         TEXT NOT NULL,     -- UTC, ISO 8601
    path                TEXT,              -- the suite, from the ledger's folder; NULL if in memory
    layout              TEXT,              -- JSON: the suite's format, and its mapping if it has one
    ordering            TEXT NOT NULL REFERENCES contents (digest),
                                           -- scenario numbers in suite order, as [first, last] runs;
                                           -- retired scenarios keep their place in it
    digest              TEXT NOT NULL,     -- of the live scenarios' keys and fingerprints
    capabilities_digest TEXT NOT NULL,     -- of the capabilities present, with their definitions
    previous_hash       TEXT NOT NULL,     -- '' in the first row
    hash                TEXT NOT NULL,     -- of this row and every row the version wrote
    format              INTEGER NOT NULL DEFAULT 1,  -- which columns and tables its hash covers
    git_commit          TEXT,              -- where an adopted version was read
    UNIQUE (suite, version)
);

CREATE TABLE entries (
    -- One row is one thing that happened to a key, with the scenario as it then stood. An entry is
    -- a revision, which a person made, or an event, which a change of capabilities caused.
    --
    --   state     left by revision         left by event
    --   (none)    added    -> live
    --   live      changed  -> live         drop           -> dropped
    --             removed  -> removed
    --   dropped   removed  -> removed      restore        -> live
    --             amended  -> dropped      restore_failed -> dropped
    --   removed   returned -> live
    seq           INTEGER PRIMARY KEY,
    suite         TEXT NOT NULL,
    version       INTEGER NOT NULL,
    key           TEXT NOT NULL,
    kind          TEXT NOT NULL,
    name          TEXT NOT NULL,
    needs         TEXT NOT NULL,  -- JSON: {"tools": [...], "sub_goals": [...]}, sorted
    fingerprint   TEXT NOT NULL,  -- equal for contents of one key that differ only in formatting
    content       TEXT NOT NULL REFERENCES contents (digest),  -- the scenario's JSON, byte for byte
    files         TEXT REFERENCES contents (digest),  -- the rest of its folder, if it has one
    placement     TEXT REFERENCES contents (digest),  -- how it sat in its file
    missing       TEXT,           -- events: JSON like needs
    reason        TEXT,           -- events and removals: why, in words
    agent_version TEXT,           -- events; an imported drop keeps the one it came with
    proof         TEXT,           -- restores: 'proved' by a prover, else arguments 'checked' or 'unchecked'
    gate          TEXT,           -- failed restores: content, needs, name, arguments, prover, builder
    imported_from TEXT,           -- imported drops: the version that last held it, before this ledger
    state         TEXT NOT NULL AS (  -- the state it leaves the key in; an unknown kind has none
        CASE kind
            WHEN 'added' THEN 'live'    WHEN 'changed' THEN 'live'
            WHEN 'returned' THEN 'live' WHEN 'restore' THEN 'live'
            WHEN 'drop' THEN 'dropped'  WHEN 'restore_failed' THEN 'dropped'
            WHEN 'amended' THEN 'dropped'
            WHEN 'removed' THEN 'removed'
        END)
);
CREATE INDEX entries_by_key ON entries (key, suite);

CREATE TABLE links (
    -- One row says that a key continues another, after a rename or a move between suites.
    seq       INTEGER PRIMARY KEY,
    suite     TEXT NOT NULL,
    version   INTEGER NOT NULL,
    key       TEXT NOT NULL,
    old_suite TEXT NOT NULL,
    old_key   TEXT NOT NULL
);
CREATE INDEX links_by_key ON links (key, suite);
CREATE INDEX links_by_old_key ON links (old_key, old_suite);

CREATE TABLE name_changes (
    -- One row is a tool, or one of its arguments, renamed in a suite's scenarios.
    seq     INTEGER PRIMARY KEY,
    suite   TEXT NOT NULL,
    version INTEGER NOT NULL,
    kind    TEXT NOT NULL CHECK (kind IN ('tool', 'argument')),
    tool    TEXT,  -- arguments: the tool that takes it
    old     TEXT NOT NULL,
    new     TEXT NOT NULL
);

CREATE TABLE misfit_changes (
    -- One row is a scenario ceasing to fit a tool's arguments, or fitting them again.
    seq     INTEGER PRIMARY KEY,
    suite   TEXT NOT NULL,
    version INTEGER NOT NULL,
    key     TEXT NOT NULL,
    why     TEXT  -- NULL when it fits again
);
CREATE INDEX misfit_changes_by_key ON misfit_changes (key, suite);

CREATE TABLE origins (
    -- One row is a hash from another branch's chain, which this version accounts for.
    seq     INTEGER PRIMARY KEY,
    suite   TEXT NOT NULL,
    version INTEGER NOT NULL,
    hash    TEXT NOT NULL,
    rows    TEXT REFERENCES contents (digest)  -- JSON: the text that was hashed. NULL for a copy
                                               -- which an earlier merge made of a known version
);
CREATE INDEX origins_by_version ON origins (version, suite);

CREATE TABLE imported_runs (
    -- One row is one run of one suite. It is written after its results, and seals them.
    seq         INTEGER PRIMARY KEY,
    run         TEXT NOT NULL UNIQUE,  -- the start of digest, so the same on every branch
    digest      TEXT NOT NULL,         -- of its suite, its identity and its results
    suite       TEXT NOT NULL,
    version     INTEGER NOT NULL,      -- of the suite, when it ran
    label       TEXT,
    source      TEXT NOT NULL,         -- the format that it was read from
    identity    TEXT,                  -- what else tells it from a run with equal results
    started_at  TEXT,                  -- ISO 8601, if the file says
    imported_at TEXT NOT NULL,         -- UTC, ISO 8601
    follows     INTEGER NOT NULL DEFAULT 0  -- the last version's seq then: its place in an export
);

CREATE TABLE imported_results (
    -- One row is one trial of one scenario in one run.
    seq     INTEGER PRIMARY KEY,
    run_seq INTEGER NOT NULL,
    key     TEXT NOT NULL,
    trial   INTEGER NOT NULL,
    outcome TEXT NOT NULL
            CHECK (outcome = 'pass' OR outcome = 'fail' OR outcome = 'error' OR outcome = 'skip'),
    score   REAL,
    seconds REAL
);
CREATE INDEX imported_results_by_run ON imported_results (run_seq, key);

INSERT INTO versions SELECT *, 1, NULL FROM old_versions;
INSERT INTO entries SELECT * FROM old_entries;
DROP TABLE old_versions;
DROP TABLE old_entries;
