"""What a rebuild decides. Nothing here touches a file or the ledger."""
