"""Testing and measuring a rig in the window."""
