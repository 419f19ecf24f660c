# Both go by scenario-ledger.toml. A change to the tools alone can break a suite, so they always run.
# Without `stages`, they would also run after a checkout or a merge.
- id: scenario-ledger-check
  name: scenario-ledger check
  description: Fail if a rebuild would drop, restore or refuse a scenario.
  entry: python -P -m scenario_ledger_cli.hook check
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0

- id: scenario-ledger-rebuild
  name: scenario-ledger rebuild
  description: Rebuild every suite. If that changes files, stage them and commit again.
  entry: python -P -m scenario_ledger_cli.hook rebuild
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
