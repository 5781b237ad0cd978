"""What SteamVR is told about belieflab: its identity, its actions and their bindings."""
