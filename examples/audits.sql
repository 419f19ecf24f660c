-- Questions for `scenario-ledger sql` or the sqlite3 shell, each with its answer for the ledger of
-- docs/reference/sql.md. That ledger was run once at each version. `run_results` has the key that
-- each result matched, so these queries do not follow renames; `runs compare` does.

-- Which missing capability holds back the most, and since when?
SELECT capability, scenarios, since_version, since_agent_version
FROM blocking_capabilities ORDER BY scenarios DESC;
/*
capability    scenarios    since_version    since_agent_version
------------  -----------  ---------------  ---------------------
send_quote    1            2                v2
*/

-- What would we lose if a tool went?
SELECT capability, count(*) AS scenarios FROM capability_usage
WHERE kind = 'tool' GROUP BY suite, capability ORDER BY scenarios DESC, capability;
/*
capability      scenarios
--------------  -----------
find_deal       2
apply_discount  1
*/

-- Which tools does no live scenario need?
SELECT DISTINCT name FROM uncovered_tools;
/*
name
----------
close_deal
*/

-- Which restores are stuck?
SELECT key, restore_failed FROM pending_restores WHERE restore_failed IS NOT NULL;
/*
key             restore_failed
--------------  ------------------------------------------------------------------------------------------------
fixed-discount  step 1 `apply_discount` no longer takes `amount`; step 1 `apply_discount` now requires `percent`
*/

-- Who deleted a scenario?
SELECT key, version, author FROM key_history
WHERE kind = 'removed' AND reason LIKE 'deleted %' ORDER BY seq;
/*
key       version    author
--------  ---------  --------
greeting  2          tester
*/

-- What did a scenario say in each revision?
SELECT version, kind, json_extract(content, '$.instruction') AS instruction
FROM revisions WHERE key = 'lookup' ORDER BY seq;
/*
version    kind     instruction
---------  -------  -------------
1          added    Find deal D7.
2          changed  Who owns D7?
*/

-- How did each run do, and how much of the suite was dropped then?
SELECT r.label, r.version, r.passed, r.failed, v.live, v.dropped
FROM runs AS r JOIN suite_versions AS v USING (suite, version)
ORDER BY r.seq;
/*
label    version    passed    failed    live    dropped
-------  ---------  --------  --------  ------  ---------
before   1          3         2         5       0
during   2          1         0         1       3
after    3          2         1         2       2
*/

-- Which dropped scenarios were failing before they left?
SELECT d.key, r.label, d.reason
FROM dropped_keys AS d
JOIN runs AS r ON r.seq = (
    SELECT max(seq) FROM runs WHERE suite = d.suite AND version < d.version)
WHERE EXISTS (
    SELECT 1 FROM run_results
    WHERE run = r.run AND key = d.key AND outcome IN ('fail', 'error'))
ORDER BY d.key;
/*
key             label    reason
--------------  -------  ---------------------------------------
fixed-discount  before   agent v2 no longer has `apply_discount`
*/
