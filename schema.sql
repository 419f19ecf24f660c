-- scenario-ledger, format 3.
--
-- A suite is a set of scenarios, each known by its key. A scenario needs capabilities: tools and
-- sub-goals. When one goes missing the scenario is dropped, and when all are back it is restored.
--
-- Tables hold only what happened, and are only appended to. Views derive the present from them.
-- Order is by `seq`, never by clock. A version writes its rows first and its `versions` row last;
-- that row seals them with a hash, after which the triggers accept nothing more for that version.
--
-- Auditors read the views, which are a stable interface. The tables may change between formats.
-- Views cast the numbers they compute, or a parameter bound as text would never equal one.

-------------------------------------------------------------------------------------------------
-- The chain
-------------------------------------------------------------------------------------------------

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

CREATE TABLE contents (
    -- One row is one JSON text, stored once however many rows refer to it. Suite and version say
    -- who stored it first. Texts are kept apart so that the rows the views scan stay small.
    seq     INTEGER PRIMARY KEY,
    suite   TEXT NOT NULL,
    version INTEGER NOT NULL,
    digest  TEXT NOT NULL UNIQUE,  -- SHA-256 of body
    body    TEXT NOT NULL
);

CREATE TABLE capability_changes (
    -- One row is a tool or sub-goal appearing, changing its definition or going missing. With the
    -- kind 'provided', it is a tool being declared as the framework's own, or no longer so.
    seq        INTEGER PRIMARY KEY,
    suite      TEXT NOT NULL,
    version    INTEGER NOT NULL,
    kind       TEXT NOT NULL CHECK (kind IN ('tool', 'sub_goal', 'provided')),
    name       TEXT NOT NULL,
    definition TEXT REFERENCES contents (digest),  -- NULL when it goes missing
    position   INTEGER                             -- its place in the list it was read from
);
CREATE INDEX capability_changes_by_name ON capability_changes (suite, kind, name);

CREATE TABLE scenario_keys (
    -- One row is a key entering a suite and taking its number, which is never given again.
    seq        INTEGER PRIMARY KEY,
    suite      TEXT NOT NULL,
    version    INTEGER NOT NULL,
    key        TEXT NOT NULL,
    folded_key TEXT NOT NULL,  -- the key without case, padding or the choice of separator
    number     INTEGER NOT NULL,
    UNIQUE (key, suite),
    UNIQUE (suite, number)
);
CREATE INDEX scenario_keys_by_folded_key ON scenario_keys (folded_key, suite);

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
    needs         TEXT NOT NULL,  -- JSON: {"tools": [...], "sub_goals": [...]}, sorted, and where
                                  -- there are any, "any_of": [[...], ...] and "forbids": [...]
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

-------------------------------------------------------------------------------------------------
-- Beside the chain: test runs. They are exported and merged, but make no version.
-------------------------------------------------------------------------------------------------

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

-------------------------------------------------------------------------------------------------
-- Beside the chain: notes on the suite's files. Neither hashed nor exported.
-------------------------------------------------------------------------------------------------

CREATE TABLE write_plans (
    -- One row is a committed version whose suite is about to be written.
    seq      INTEGER PRIMARY KEY,
    suite    TEXT NOT NULL,
    version  INTEGER NOT NULL,
    replaces TEXT NOT NULL  -- JSON: each key to write, with the fingerprint it has now, or null
);

CREATE TABLE receipts (
    -- One row says that a version's suite was written. Without it, the next rebuild replays the
    -- plan; with it, a restored scenario that is not in the suite was deleted by someone.
    seq     INTEGER PRIMARY KEY,
    suite   TEXT NOT NULL,
    version INTEGER NOT NULL
);

CREATE TABLE sightings (
    -- One row is a live scenario found with other comments, files or modes, or in another file.
    -- That is no revision, but it is how the scenario must return: its next entry seals these texts.
    seq       INTEGER PRIMARY KEY,
    suite     TEXT NOT NULL,
    version   INTEGER NOT NULL,  -- the suite's latest then
    key       TEXT NOT NULL,
    content   TEXT NOT NULL,     -- these three are texts, not digests
    files     TEXT,
    placement TEXT
);
CREATE INDEX sightings_by_key ON sightings (key, suite);

-------------------------------------------------------------------------------------------------
-- What happened
-------------------------------------------------------------------------------------------------

CREATE VIEW key_history AS
    -- Every entry of every key: revisions and events together.
    SELECT e.seq, e.suite, e.version, e.key, k.number, e.name, e.kind,
           coalesce(e.agent_version, v.agent_version) AS agent_version,
           e.reason, e.needs, e.missing, e.proof, e.gate, e.fingerprint,
           v.action, v.author, v.recorded_at, e.state, v.seq AS version_seq
    FROM entries AS e
    CROSS JOIN scenario_keys AS k ON k.key = e.key AND k.suite = e.suite
    CROSS JOIN versions AS v ON v.suite = e.suite AND v.version = e.version;

CREATE VIEW events AS
    -- Every drop, restore and failed restore.
    SELECT seq, suite, version, key, kind, agent_version, reason, needs, missing, recorded_at,
           name, proof, gate, author
    FROM key_history
    WHERE kind IN ('drop', 'restore', 'restore_failed');

CREATE VIEW revisions AS
    -- Every addition, change, amendment, removal and return, and each restore of mended content.
    -- `files` is a folder's JSON: {"name", "mode", "members": {path: {"mode", "text" or "base64"}}}.
    -- A member with neither is a folder. scenario.json's `text` is at most a byte order mark.
    SELECT e.seq, e.suite, e.version, e.key, k.number, e.name, e.kind, e.needs,
           (SELECT body FROM contents WHERE digest = e.content) AS content,
           (SELECT body FROM contents WHERE digest = e.files) AS files
    FROM entries AS e
    JOIN scenario_keys AS k ON k.key = e.key AND k.suite = e.suite
    WHERE e.kind IN ('added', 'changed', 'amended', 'removed', 'returned')
       OR e.kind = 'restore' AND e.fingerprint <> (
              SELECT fingerprint FROM entries
              WHERE key = e.key AND suite = e.suite AND seq < e.seq ORDER BY seq DESC LIMIT 1);

CREATE VIEW suite_versions AS
    -- Every version, with what it did and how many scenarios it left live and dropped.
    -- `added` includes returns, and `removed` includes discards: removals of dropped scenarios.
    -- `origin` is the hash that a merged version had on the branch that wrote it.
    SELECT seq, suite, version, action, agent_version, author, recorded_at,
           added, changed, removed, discards, drops, restores, failed_restores,
           CAST(sum(added - drops + restores - removed + discards) OVER so_far AS INTEGER) AS live,
           CAST(sum(drops - restores - discards) OVER so_far AS INTEGER) AS dropped,
           digest, hash, path, amended, origin, git_commit
    FROM (
        SELECT v.*,
               CAST(coalesce(n.added, 0) AS INTEGER) AS added,
               CAST(coalesce(n.changed, 0) AS INTEGER) AS changed,
               CAST(coalesce(n.amended, 0) AS INTEGER) AS amended,
               CAST(coalesce(n.removed, 0) AS INTEGER) AS removed,
               CAST(coalesce(n.discards, 0) AS INTEGER) AS discards,
               CAST(coalesce(n.drops, 0) AS INTEGER) AS drops,
               CAST(coalesce(n.restores, 0) AS INTEGER) AS restores,
               CAST(coalesce(n.failures, 0) AS INTEGER) AS failed_restores,
               (SELECT hash FROM origins WHERE suite = v.suite AND version = v.version
                AND rows IS NOT NULL) AS origin
        FROM versions AS v
        LEFT JOIN (
            SELECT suite, version, sum(kind IN ('added', 'returned')) AS added,
                   sum(kind = 'changed') AS changed, sum(kind = 'amended') AS amended,
                   sum(kind = 'removed') AS removed,
                   sum(CASE kind WHEN 'removed' THEN (
                       SELECT state = 'dropped' FROM entries
                       WHERE key = e.key AND suite = e.suite AND seq < e.seq
                       ORDER BY seq DESC LIMIT 1) END) AS discards,
                   sum(kind = 'drop') AS drops, sum(kind = 'restore') AS restores,
                   sum(kind = 'restore_failed') AS failures
            FROM entries AS e GROUP BY suite, version
        ) AS n ON n.suite = v.suite AND n.version = v.version
    )
    WINDOW so_far AS (PARTITION BY suite ORDER BY version);

CREATE VIEW renames AS
    -- Every rename of a tool or an argument.
    SELECT suite, version, kind, tool, old, new FROM name_changes;

CREATE VIEW runs AS
    -- Every imported run. `passed` and `failed` count trials, and `failed` includes errors.
    SELECT r.run, r.suite, r.version, r.label, r.started_at,
           CAST((SELECT count(*) FROM imported_results
                 WHERE run_seq = r.seq AND outcome = 'pass') AS INTEGER) AS passed,
           CAST((SELECT count(*) FROM imported_results
                 WHERE run_seq = r.seq AND outcome IN ('fail', 'error')) AS INTEGER) AS failed,
           r.source, r.imported_at, r.seq
    FROM imported_runs AS r;

CREATE VIEW run_results AS
    -- Every trial of every run, under the key that it matched, which may be a former one.
    SELECT r.run, r.suite, t.key, t.trial, t.outcome, t.score, t.seconds
    FROM imported_runs AS r
    CROSS JOIN imported_results AS t ON t.run_seq = r.seq;

-------------------------------------------------------------------------------------------------
-- A scenario's life, through renames of its key and moves between suites. Either is stored as the
-- old key's removal, the new key's arrival and a link. Only these views need to know that.
-- `version_seq`, `since` and `until` are the `seq` of a version, which orders all suites.
-------------------------------------------------------------------------------------------------

CREATE VIEW key_links AS
    -- Every key that continues another. If the old key returns, at `until`, it starts a new life.
    -- `arrival` and `departure` are the entries that only store the rename or the move. A link made
    -- by hand, after the fact, may have neither.
    SELECT l.suite, l.key, l.old_suite, l.old_key, l.version, l.seq,
           v.seq AS version_seq, v.recorded_at,
           CASE l.old_suite WHEN l.suite THEN 'renamed' ELSE 'moved' END AS kind,
           (SELECT min(version_seq) FROM key_history
            WHERE key = l.old_key AND suite = l.old_suite AND kind = 'returned'
              AND version_seq > v.seq) AS until,
           (SELECT max(seq) FROM entries
            WHERE key = l.key AND suite = l.suite AND kind IN ('added', 'returned')
              AND (version = l.version OR version < l.version AND suite <> l.old_suite)) AS arrival,
           (SELECT max(seq) FROM key_history
            WHERE key = l.old_key AND suite = l.old_suite AND kind = 'removed'
              AND (version_seq = v.seq OR version_seq < v.seq AND suite <> l.suite)) AS departure
    FROM links AS l
    CROSS JOIN versions AS v ON v.suite = l.suite AND v.version = l.version;

CREATE VIEW key_arrivals AS
    -- The entries that set up a link's new key: its arrival, and if the scenario was dropped at the
    -- time, the repeat of that drop.
    SELECT l.suite, l.key, l.seq AS link, e.seq
    FROM key_links AS l
    CROSS JOIN entries AS a ON a.seq = l.arrival
    CROSS JOIN entries AS e ON e.key = l.key AND e.suite = l.suite AND e.version = a.version
    WHERE e.seq = a.seq OR e.state = 'dropped' AND 'dropped' = (
        SELECT state FROM entries
        WHERE key = l.old_key AND suite = l.old_suite AND seq < l.departure ORDER BY seq DESC LIMIT 1);

CREATE VIEW key_spans AS
    -- For each key, every key that its scenario has had, and when: from `since` to before `until`.
    -- Its own span has no `link`. SQLite cannot narrow a recursive view to one key, so the walk back
    -- is a subquery, which hands over the links that it found as JSON.
    SELECT k.suite, k.key, coalesce(l.old_suite, k.suite) AS then_suite,
           coalesce(l.old_key, k.key) AS then_key,
           CAST((SELECT coalesce(max(until), 0) FROM key_links
                 WHERE old_key = coalesce(l.old_key, k.key)
                   AND old_suite = coalesce(l.old_suite, k.suite)
                   AND (l.seq IS NULL OR until <= (SELECT version_seq FROM key_links WHERE seq = l.seq))
                ) AS INTEGER) AS since,
           (SELECT until FROM key_links WHERE seq = l.seq) AS until, l.seq AS link
    FROM scenario_keys AS k
    CROSS JOIN json_each(
        CASE WHEN NOT EXISTS (SELECT 1 FROM links WHERE key = k.key AND suite = k.suite) THEN '[null]'
        ELSE (
            WITH RECURSIVE back (link, suite, key, linked, until) AS (
                SELECT NULL, k.suite, k.key, NULL, NULL
                UNION
                SELECT p.seq, p.old_suite, p.old_key, p.version_seq, p.until
                FROM back CROSS JOIN key_links AS p ON p.key = back.key AND p.suite = back.suite
                WHERE (back.link IS NULL OR p.seq < back.link) AND NOT EXISTS (
                    -- The key left and returned in between, so this link led to its earlier life.
                    SELECT 1 FROM key_links
                    WHERE old_key = back.key AND old_suite = back.suite AND until > p.version_seq
                      AND (back.link IS NULL OR until <= back.linked)))
            SELECT json_group_array(link)
            FROM (SELECT min(link) AS link FROM back GROUP BY suite, key, until))
        END) AS found
    LEFT JOIN links AS l ON l.seq = found.value;

CREATE VIEW timeline AS
    -- Each key's whole life, in order of `version_seq`, `seq` and `link`. A rename or a move is one
    -- step, which has a `link`; its `seq` is the entry that says how the scenario then stood.
    -- Leave out the entries that are `bookkeeping` for it, and the rest is what a person would tell.
    SELECT step.suite, step.key, v.seq AS version_seq, e.seq, step.link,
           e.suite AS then_suite, e.key AS then_key, v.version, v.recorded_at,
           coalesce(step.kind, e.kind) AS kind, e.state,
           CASE WHEN step.link IS NULL THEN e.reason END AS reason,
           CAST(step.link IS NULL AND (
               EXISTS (SELECT 1 FROM key_links
                       WHERE old_key = e.key AND old_suite = e.suite AND departure = e.seq)
               OR EXISTS (SELECT 1 FROM key_arrivals
                          WHERE key = e.key AND suite = e.suite AND seq = e.seq)
           ) AS INTEGER) AS bookkeeping
    FROM (
        -- Its entries, under every key that it has had.
        SELECT s.suite, s.key, h.seq, h.version, NULL AS link, NULL AS kind
        FROM key_spans AS s
        CROSS JOIN key_history AS h ON h.key = s.then_key AND h.suite = s.then_suite
        WHERE h.version_seq >= s.since AND h.version_seq < coalesce(s.until, h.version_seq + 1)
        UNION ALL
        -- How it came to each key.
        SELECT s.suite, s.key,
               coalesce(
                   (SELECT max(seq) FROM key_arrivals WHERE link = l.seq),
                   (SELECT max(seq) FROM entries
                    WHERE key = l.key AND suite = l.suite AND version <= l.version)),
               coalesce((SELECT version FROM entries WHERE seq = l.arrival), l.version), l.seq, l.kind
        FROM key_spans AS s CROSS JOIN key_links AS l ON l.seq = s.link
        UNION ALL
        -- How it left this key, if another continues it.
        SELECT old_suite, old_key, departure, NULL, seq, kind
        FROM key_links WHERE until IS NULL
    ) AS step
    CROSS JOIN entries AS e ON e.seq = step.seq
    CROSS JOIN versions AS v ON v.suite = e.suite AND v.version = coalesce(step.version, e.version);

-------------------------------------------------------------------------------------------------
-- What holds now. "The latest row" is always one index probe, so a look-up by key does not slow
-- down as history grows.
-------------------------------------------------------------------------------------------------

CREATE VIEW provided_tools AS
    -- Tools that a suite's framework supplies, so that no tool list need have them.
    SELECT c.suite, c.name, c.version AS since_version
    FROM capability_changes AS c
    WHERE c.kind = 'provided' AND c.definition IS NOT NULL AND NOT EXISTS (
        SELECT 1 FROM capability_changes
        WHERE suite = c.suite AND kind = c.kind AND name = c.name AND seq > c.seq);

CREATE VIEW capabilities AS
    -- Every tool and sub-goal a suite has known. One that is not present is missing; a name that
    -- is not here at all is merely unknown, and neither drops a scenario nor holds up a restore.
    -- A tool that left the list but is provided is present, with no definition.
    SELECT c.suite, c.kind, c.name,
           CAST(c.definition IS NOT NULL OR c.kind = 'tool' AND EXISTS (
               SELECT 1 FROM provided_tools WHERE suite = c.suite AND name = c.name
           ) AS INTEGER) AS present,
           c.version AS since_version,
           (SELECT body FROM contents WHERE digest = c.definition) AS definition
    FROM capability_changes AS c
    WHERE c.kind <> 'provided' AND NOT EXISTS (
        SELECT 1 FROM capability_changes
        WHERE suite = c.suite AND kind = c.kind AND name = c.name AND seq > c.seq);

CREATE VIEW latest_entries AS
    -- Every key's latest row of `entries`. Like the tables, it may change between formats.
    SELECT k.suite, k.key, k.folded_key, k.number, e.name, e.state, e.needs, e.seq, e.version,
           e.kind, e.reason, e.gate, e.fingerprint, e.content, e.files, e.placement
    FROM scenario_keys AS k
    JOIN entries AS e ON e.seq = (
        SELECT max(seq) FROM entries WHERE key = k.key AND suite = k.suite);

CREATE VIEW scenarios AS
    -- Every key, with its state and its latest entry.
    SELECT suite, key, folded_key, number, name, state, needs, seq, version, kind, reason
    FROM latest_entries;

CREATE VIEW last_seen AS
    -- The sightings that nothing has outdated.
    SELECT s.suite, s.key, s.content, s.files, s.placement
    FROM sightings AS s
    WHERE NOT EXISTS (SELECT 1 FROM sightings WHERE key = s.key AND suite = s.suite AND seq > s.seq)
      AND NOT EXISTS (
          SELECT 1 FROM entries WHERE key = s.key AND suite = s.suite AND version > s.version);

CREATE VIEW scenario_needs AS
    -- One row for each need of each scenario, and whether it is missing now. Tools of which any one
    -- will do share an `alternative` number, and are missing only when all of them are. Such a tool
    -- may be a pattern with `*`, which is missing when it matches some tools and all are missing.
    SELECT s.suite, s.key, s.name, s.state,
           CASE part.key WHEN 'sub_goals' THEN 'sub_goal' ELSE 'tool' END AS kind,
           coalesce(member.value, need.value) AS capability,
           CAST(CASE part.key WHEN 'any_of' THEN NOT EXISTS (
               SELECT 1 FROM json_each(need.value) AS other
               WHERE 0 IS NOT (
                   SELECT max(present) FROM capabilities
                   WHERE suite = s.suite AND kind = 'tool'
                     AND name GLOB replace(replace(other.value, '[', '[[]'), '?', '[?]'))
                  OR EXISTS (
                   SELECT 1 FROM provided_tools WHERE suite = s.suite
                     AND name GLOB replace(replace(other.value, '[', '[[]'), '?', '[?]')))
           ELSE EXISTS (
               SELECT 1 FROM capabilities
               WHERE suite = s.suite AND kind = rtrim(part.key, 's') AND name = need.value
                 AND NOT present) END AS INTEGER) AS is_missing,
           CAST(CASE part.key WHEN 'any_of' THEN need.key + 1 END AS INTEGER) AS alternative
    FROM scenarios AS s, json_each(s.needs) AS part, json_each(part.value) AS need
    LEFT JOIN json_each(CASE part.key WHEN 'any_of' THEN need.value END) AS member
    WHERE part.key <> 'forbids';

CREATE VIEW dropped_keys AS
    -- Keys now dropped, each with the drop that took it out. `missing` is what was missing then;
    -- `restore_failed` is why the latest attempt to restore it failed, if one did.
    SELECT s.suite, s.key, s.name, d.version, d.agent_version, d.reason, s.needs, d.missing,
           CASE s.kind WHEN 'restore_failed' THEN s.reason END AS restore_failed, s.number
    FROM scenarios AS s
    JOIN entries AS d ON d.seq = (
        SELECT seq FROM entries
        WHERE key = s.key AND suite = s.suite AND kind = 'drop' ORDER BY seq DESC LIMIT 1)
    WHERE s.state = 'dropped';

CREATE VIEW pending_restores AS
    -- Dropped keys with no need missing: what the next rebuild tries to restore.
    SELECT d.suite, d.key, d.name, d.number, d.restore_failed
    FROM dropped_keys AS d
    WHERE NOT EXISTS (
        -- The test of `d.version` always holds. It keeps SQLite from asking this of live keys too.
        SELECT 1 FROM scenario_needs
        WHERE key = d.key AND suite = d.suite AND is_missing AND d.version > 0);

CREATE VIEW retired_names AS
    -- Keys that no new scenario may take, with the drop or removal that retired each.
    SELECT s.suite, s.key, s.folded_key, s.name, r.version, r.reason, s.state, r.missing
    FROM scenarios AS s
    JOIN entries AS r ON r.seq = (
        SELECT seq FROM entries
        WHERE key = s.key AND suite = s.suite AND kind IN ('drop', 'removed')
        ORDER BY seq DESC LIMIT 1)
    WHERE s.state <> 'live';

CREATE VIEW blocking_capabilities AS
    -- Which missing capability holds back how many dropped scenarios, and since when.
    SELECT n.suite, n.kind, c.name AS capability, CAST(count(DISTINCT n.key) AS INTEGER) AS scenarios,
           c.since_version, v.agent_version AS since_agent_version, v.recorded_at AS since
    FROM scenario_needs AS n
    CROSS JOIN capabilities AS c ON c.suite = n.suite AND c.kind = n.kind AND (c.name = n.capability
        OR n.alternative AND c.name GLOB replace(replace(n.capability, '[', '[[]'), '?', '[?]'))
    CROSS JOIN versions AS v ON v.suite = c.suite AND v.version = c.since_version
    WHERE n.state = 'dropped' AND n.is_missing
    GROUP BY n.suite, n.kind, c.name;

CREATE VIEW capability_usage AS
    -- Which live scenarios need each capability: what would be dropped if it went, or for an
    -- alternative, if its whole group did.
    SELECT suite, kind, capability, key, name, alternative FROM scenario_needs WHERE state = 'live';

CREATE VIEW uncovered_tools AS
    -- Tools in a suite's list that no live scenario of any suite needs, even as an alternative.
    SELECT suite, name FROM capabilities
    WHERE kind = 'tool' AND definition IS NOT NULL AND name NOT IN (
        SELECT c.name
        FROM (SELECT DISTINCT capability, alternative IS NOT NULL AS is_pattern
              FROM capability_usage WHERE kind = 'tool') AS u
        CROSS JOIN (SELECT DISTINCT name FROM capability_changes WHERE kind = 'tool') AS c
        WHERE c.name = u.capability
           OR u.is_pattern AND c.name GLOB replace(replace(u.capability, '[', '[[]'), '?', '[?]'));

CREATE VIEW latest_misfits AS
    -- Keys whose calls did not fit when last judged. A retired one keeps its row, as it may return.
    SELECT m.suite, m.key, m.why, m.version
    FROM misfit_changes AS m
    WHERE m.why IS NOT NULL AND NOT EXISTS (
        SELECT 1 FROM misfit_changes WHERE key = m.key AND suite = m.suite AND seq > m.seq);

CREATE VIEW misfits AS
    -- Live scenarios whose calls no longer fit their tools' arguments, and since which version.
    SELECT m.suite, m.key, m.why, m.version
    FROM latest_misfits AS m
    CROSS JOIN scenarios AS s ON s.key = m.key AND s.suite = m.suite
    WHERE s.state = 'live';

-------------------------------------------------------------------------------------------------
-- Guards. UPDATE and DELETE triggers alone would miss INSERT OR REPLACE, back-dated rows and rows
-- slipped into a sealed version, so each table also checks what is inserted. Anyone can drop a
-- trigger, which makes the ledger tamper-evident, not tamper-proof: see `scenario-ledger verify`.
-------------------------------------------------------------------------------------------------

CREATE TRIGGER versions_insert BEFORE INSERT ON versions BEGIN
    SELECT RAISE(ABORT, 'append-only: a version must extend the chain')
    WHERE NEW.seq IS NOT 1 + coalesce((SELECT max(seq) FROM versions), 0)
       OR NEW.version IS NOT 1 + coalesce((SELECT max(version) FROM versions WHERE suite = NEW.suite), 0)
       OR NEW.previous_hash IS NOT coalesce((SELECT hash FROM versions WHERE seq = NEW.seq - 1), '');
END;

CREATE TRIGGER contents_insert BEFORE INSERT ON contents BEGIN
    SELECT RAISE(ABORT, 'append-only: a text must be new, last and in the next version')
    WHERE NEW.seq IS NOT 1 + coalesce((SELECT max(seq) FROM contents), 0)
       OR NEW.version IS NOT 1 + coalesce((SELECT max(version) FROM versions WHERE suite = NEW.suite), 0)
       OR EXISTS (SELECT 1 FROM contents WHERE digest = NEW.digest);
END;

CREATE TRIGGER capability_changes_insert BEFORE INSERT ON capability_changes BEGIN
    SELECT RAISE(ABORT, 'append-only: a capability change must be last and in the next version')
    WHERE NEW.seq IS NOT 1 + coalesce((SELECT max(seq) FROM capability_changes), 0)
       OR NEW.version IS NOT 1 + coalesce((SELECT max(version) FROM versions WHERE suite = NEW.suite), 0);
END;

CREATE TRIGGER scenario_keys_insert BEFORE INSERT ON scenario_keys BEGIN
    SELECT RAISE(ABORT, 'append-only: a key must be new, take the next number and be in the next version')
    WHERE NEW.seq IS NOT 1 + coalesce((SELECT max(seq) FROM scenario_keys), 0)
       OR NEW.version IS NOT 1 + coalesce((SELECT max(version) FROM versions WHERE suite = NEW.suite), 0)
       OR NEW.number IS NOT 1 + coalesce((SELECT max(number) FROM scenario_keys WHERE suite = NEW.suite), 0)
       OR EXISTS (SELECT 1 FROM scenario_keys WHERE key = NEW.key AND suite = NEW.suite);
END;

CREATE TRIGGER entries_insert BEFORE INSERT ON entries BEGIN
    SELECT CASE
        WHEN NEW.seq IS NOT 1 + coalesce((SELECT max(seq) FROM entries), 0)
          OR NEW.version IS NOT 1 + coalesce((SELECT max(version) FROM versions WHERE suite = NEW.suite), 0)
        THEN RAISE(ABORT, 'append-only: an entry must be last and in the next version')
        WHEN NOT coalesce(
            (SELECT CASE state
                 WHEN 'removed' THEN NEW.kind = 'returned'
                 WHEN 'dropped' THEN NEW.kind = 'restore' OR NEW.kind = 'restore_failed'
                                  OR NEW.kind = 'amended' OR NEW.kind = 'removed'
                 WHEN 'live' THEN NEW.kind = 'changed' OR NEW.kind = 'drop' OR NEW.kind = 'removed' END
             FROM entries WHERE key = NEW.key AND suite = NEW.suite ORDER BY seq DESC LIMIT 1),
            NEW.kind = 'added'
                AND EXISTS (SELECT 1 FROM scenario_keys WHERE key = NEW.key AND suite = NEW.suite))
        THEN RAISE(ABORT, 'illegal transition: this kind of entry cannot follow the key''s last one')
    END;
END;

CREATE TRIGGER links_insert BEFORE INSERT ON links BEGIN
    SELECT RAISE(ABORT, 'append-only: a link must be last and in the next version')
    WHERE NEW.seq IS NOT 1 + coalesce((SELECT max(seq) FROM links), 0)
       OR NEW.version IS NOT 1 + coalesce((SELECT max(version) FROM versions WHERE suite = NEW.suite), 0);
END;

CREATE TRIGGER name_changes_insert BEFORE INSERT ON name_changes BEGIN
    SELECT RAISE(ABORT, 'append-only: a rename must be last and in the next version')
    WHERE NEW.seq IS NOT 1 + coalesce((SELECT max(seq) FROM name_changes), 0)
       OR NEW.version IS NOT 1 + coalesce((SELECT max(version) FROM versions WHERE suite = NEW.suite), 0);
END;

CREATE TRIGGER misfit_changes_insert BEFORE INSERT ON misfit_changes BEGIN
    SELECT RAISE(ABORT, 'append-only: a misfit must be last and in the next version')
    WHERE NEW.seq IS NOT 1 + coalesce((SELECT max(seq) FROM misfit_changes), 0)
       OR NEW.version IS NOT 1 + coalesce((SELECT max(version) FROM versions WHERE suite = NEW.suite), 0);
END;

CREATE TRIGGER origins_insert BEFORE INSERT ON origins BEGIN
    SELECT RAISE(ABORT, 'append-only: an origin must be last and in the next version')
    WHERE NEW.seq IS NOT 1 + coalesce((SELECT max(seq) FROM origins), 0)
       OR NEW.version IS NOT 1 + coalesce((SELECT max(version) FROM versions WHERE suite = NEW.suite), 0);
END;

CREATE TRIGGER imported_runs_insert BEFORE INSERT ON imported_runs BEGIN
    SELECT RAISE(ABORT, 'append-only: a run must be new and last')
    WHERE NEW.seq IS NOT 1 + coalesce((SELECT max(seq) FROM imported_runs), 0)
       OR EXISTS (SELECT 1 FROM imported_runs WHERE run = NEW.run);
END;

CREATE TRIGGER imported_results_insert BEFORE INSERT ON imported_results BEGIN
    SELECT RAISE(ABORT, 'append-only: a result must be last and in the next run')
    WHERE NEW.seq IS NOT 1 + coalesce((SELECT max(seq) FROM imported_results), 0)
       OR NEW.run_seq IS NOT 1 + coalesce((SELECT max(seq) FROM imported_runs), 0);
END;

CREATE TRIGGER write_plans_insert BEFORE INSERT ON write_plans BEGIN
    SELECT RAISE(ABORT, 'append-only: a write plan must be last')
    WHERE NEW.seq IS NOT 1 + coalesce((SELECT max(seq) FROM write_plans), 0);
END;

CREATE TRIGGER receipts_insert BEFORE INSERT ON receipts BEGIN
    SELECT RAISE(ABORT, 'append-only: a receipt must be last')
    WHERE NEW.seq IS NOT 1 + coalesce((SELECT max(seq) FROM receipts), 0);
END;

CREATE TRIGGER sightings_insert BEFORE INSERT ON sightings BEGIN
    SELECT RAISE(ABORT, 'append-only: a sighting must be last')
    WHERE NEW.seq IS NOT 1 + coalesce((SELECT max(seq) FROM sightings), 0);
END;

CREATE TRIGGER versions_update BEFORE UPDATE ON versions
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never updated'); END;
CREATE TRIGGER versions_delete BEFORE DELETE ON versions
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never deleted'); END;

CREATE TRIGGER contents_update BEFORE UPDATE ON contents
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never updated'); END;
CREATE TRIGGER contents_delete BEFORE DELETE ON contents
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never deleted'); END;

CREATE TRIGGER capability_changes_update BEFORE UPDATE ON capability_changes
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never updated'); END;
CREATE TRIGGER capability_changes_delete BEFORE DELETE ON capability_changes
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never deleted'); END;

CREATE TRIGGER scenario_keys_update BEFORE UPDATE ON scenario_keys
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never updated'); END;
CREATE TRIGGER scenario_keys_delete BEFORE DELETE ON scenario_keys
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never deleted'); END;

CREATE TRIGGER entries_update BEFORE UPDATE ON entries
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never updated'); END;
CREATE TRIGGER entries_delete BEFORE DELETE ON entries
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never deleted'); END;

CREATE TRIGGER write_plans_update BEFORE UPDATE ON write_plans
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never updated'); END;
CREATE TRIGGER write_plans_delete BEFORE DELETE ON write_plans
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never deleted'); END;

CREATE TRIGGER receipts_update BEFORE UPDATE ON receipts
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never updated'); END;
CREATE TRIGGER receipts_delete BEFORE DELETE ON receipts
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never deleted'); END;

CREATE TRIGGER sightings_update BEFORE UPDATE ON sightings
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never updated'); END;
CREATE TRIGGER sightings_delete BEFORE DELETE ON sightings
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never deleted'); END;

CREATE TRIGGER links_update BEFORE UPDATE ON links
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never updated'); END;
CREATE TRIGGER links_delete BEFORE DELETE ON links
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never deleted'); END;

CREATE TRIGGER name_changes_update BEFORE UPDATE ON name_changes
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never updated'); END;
CREATE TRIGGER name_changes_delete BEFORE DELETE ON name_changes
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never deleted'); END;

CREATE TRIGGER misfit_changes_update BEFORE UPDATE ON misfit_changes
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never updated'); END;
CREATE TRIGGER misfit_changes_delete BEFORE DELETE ON misfit_changes
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never deleted'); END;

CREATE TRIGGER origins_update BEFORE UPDATE ON origins
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never updated'); END;
CREATE TRIGGER origins_delete BEFORE DELETE ON origins
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never deleted'); END;

CREATE TRIGGER imported_runs_update BEFORE UPDATE ON imported_runs
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never updated'); END;
CREATE TRIGGER imported_runs_delete BEFORE DELETE ON imported_runs
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never deleted'); END;

CREATE TRIGGER imported_results_update BEFORE UPDATE ON imported_results
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never updated'); END;
CREATE TRIGGER imported_results_delete BEFORE DELETE ON imported_results
    BEGIN SELECT RAISE(ABORT, 'append-only: rows are never deleted'); END;
