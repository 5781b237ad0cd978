"""The link to Qualisys Track Manager, and what its settings say."""
