"""Instructions, the questions on them, and the pages that every task has."""
