"""Looking after a study's data: its status, notes, renamings, merges and withdrawals."""
