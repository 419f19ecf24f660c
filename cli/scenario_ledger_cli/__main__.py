from scenario_ledger_cli.main import main

main()
