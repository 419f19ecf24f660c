# Both go by scenario-ledger.toml. A change to the tools alone can break a suite, so they always run.
- id: scenario-ledger-check
  name: scenario-ledger check
  description: Fail if a rebuild would drop, restore or refuse a scenario.
  entry: scenario-ledger check
  language: python
  pass_filenames: false
  always_run: true

- id: scenario-ledger-rebuild
  name: scenario-ledger rebuild
  description: Rebuild every suite. If that changes files, stage them and commit again.
  entry: scenario-ledger rebuild
  language: python
  pass_filenames: false
  always_run: true
